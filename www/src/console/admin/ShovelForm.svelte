<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import Field from '../../forms/Field.svelte';
  import { t } from '../../text/language.ts';
  import { code } from '../../text/phrases.ts';
  import { session } from '../broker/session.svelte.ts';
  import Action from '../parts/Action.svelte';
  import NameField from '../parts/NameField.svelte';
  import { checkIsFree } from '../parts/taken.ts';
  import { getPlace } from '../place.ts';
  import { w } from '../text/words.ts';

  type Named = { name: string }[];

  const { queues, others, isAllowed }: { queues: Named; others: Named | undefined; isAllowed: boolean } = $props();
  const { vhost } = getPlace();
  const here = `amqp:///${encodeURIComponent(vhost)}`;
  const blankEnd = () => ({ uri: here, kind: 'queue', name: '', key: '' });
  const blank = () => ({ name: '', src: blankEnd(), dest: blankEnd(), isOnce: false });
  let draft = $state(blank());

  async function run() {
    const { name, isOnce } = draft;
    checkIsFree(name, others);
    const ends = (['src', 'dest'] as const).map((end) => {
      const { uri, kind, name, key } = draft[end];
      const keyed = kind === 'exchange' && (key || end === 'src') && { [`${end}-exchange-key`]: key };
      return { [`${end}-uri`]: uri, [`${end}-${kind}`]: name, ...keyed };
    });
    const value = Object.assign({ 'src-delete-after': isOnce ? 'queue-length' : 'never' }, ...ends);
    await session.change('PUT', ['parameters', 'shovel', vhost, name], { body: { value } });
    return () => w().created(code(name));
  }
</script>

<Action
  icon={Plus}
  label={w().shovel.add}
  verb={w().create}
  look="primary"
  question={w().inVhost(code(vhost))}
  onopen={() => (draft = blank())}
  {isAllowed}
  {run}
>
  <NameField label={t().fields.name} bind:value={draft.name} />
  {#each ['src', 'dest'] as const as side (side)}
    {const end = $derived(draft[side])}
    <fieldset class="stack">
      <legend>{side === 'src' ? w().from : w().to}</legend>
      <NameField label="URI" bind:value={draft[side].uri} />
      <div class="pairs">
        <Field
          label={t().fields.type}
          value={end.kind}
          options={[
            ['queue', t().kinds.queue],
            ['exchange', t().kinds.exchange],
          ]}
          onchange={(kind) => (end.kind = kind)}
        />
        <NameField
          label={end.kind === 'queue' ? t().kinds.queue : t().kinds.exchange}
          among={end.kind === 'queue' && end.uri === here ? queues : []}
          bind:value={draft[side].name}
        />
      </div>
      {#if end.kind === 'exchange'}
        <NameField label={t().fields.routingKey} isOptional bind:value={draft[side].key} />
      {/if}
    </fieldset>
  {/each}
  <Field label={w().shovel.once} value={draft.isOnce} onchange={(_, isOn) => (draft.isOnce = isOn)} />
</Action>

<style>
  fieldset {
    min-width: 0;
    border: 0;
  }

  legend {
    padding: 4px 0;
    font-weight: 650;
  }
</style>
