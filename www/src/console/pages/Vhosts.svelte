<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import Field from '../../forms/Field.svelte';
  import { plain } from '../../forms/fields.ts';
  import { t } from '../../text/language.ts';
  import { distinct } from '../../text/names.ts';
  import { code } from '../../text/phrases.ts';
  import { hrefOf } from '../address.svelte.ts';
  import { Polled } from '../broker/repeat.svelte.ts';
  import { session } from '../broker/session.svelte.ts';
  import Action from '../parts/Action.svelte';
  import { type Column, counted, minor } from '../parts/columns.ts';
  import Heading from '../parts/Heading.svelte';
  import NameField from '../parts/NameField.svelte';
  import Remove from '../parts/Remove.svelte';
  import Table from '../parts/Table.svelte';
  import { checkIsFree } from '../parts/taken.ts';
  import { getPlace } from '../place.ts';
  import { w } from '../text/words.ts';

  type Vhost = Record<'name' | 'description' | 'default_queue_type', string> &
    Record<'messages' | 'messages_ready' | 'messages_unacknowledged', number>;

  const place = getPlace();
  const polled = new Polled<Vhost[]>(() => [['vhosts']]);
  const blank = () => ({ name: '', description: '', default_queue_type: 'classic' });
  let draft = $state(blank());

  const columns: Column<Vhost>[] = $derived([
    {
      key: 'name',
      label: t().fields.name,
      value: (row) => distinct(row.name),
      href: (row) => hrefOf(row.name, 'overview'),
    },
    { key: 'description', label: w().vhosts.description, value: (row) => row.description || '–' },
    minor({ key: 'type', label: w().vhosts.queueType, value: (row) => row.default_queue_type }),
    counted('ready', t().columns.ready, (row) => row.messages_ready),
    counted('unacked', t().columns.unacked, (row) => row.messages_unacknowledged),
  ]);

  async function run() {
    const { name } = draft;
    checkIsFree(name, polled.value);
    await session.change('PUT', ['vhosts', name], { body: draft });
    return () => w().created(code(name));
  }
</script>

<Heading>
  <Action icon={Plus} label={w().vhosts.add} verb={w().create} look="primary" onopen={() => (draft = blank())} {run}>
    <NameField label={t().fields.name} bind:value={draft.name} />
    <NameField label={w().vhosts.description} isOptional bind:value={draft.description} />
    <Field
      label={w().vhosts.queueType}
      value={draft.default_queue_type}
      options={plain('classic', 'quorum', 'stream')}
      onchange={(type) => (draft.default_queue_type = type)}
    />
  </Action>
</Heading>
<Table {columns} rows={polled.value} error={polled.error} keyOf={({ name }) => name}>
  {#snippet actions({ name, messages })}
    {#if name !== '/'}
      <Remove
        label={t().designs.delete(name)}
        path={['vhosts', name]}
        question={w().vhosts.confirmDelete(messages, code(name))}
        leavesFor={name === place.vhost ? hrefOf('/', 'vhosts') : undefined}
      />
    {/if}
  {/snippet}
</Table>
