<!-- Declares a queue or an exchange, with the playground's forms. -->
<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import type { ExchangeSpec, QueueSpec } from '../../design/schema.ts';
  import ExchangeForm from '../../forms/ExchangeForm.svelte';
  import QueueForm from '../../forms/QueueForm.svelte';
  import { t } from '../../text/language.ts';
  import { code } from '../../text/phrases.ts';
  import { Polled } from '../broker/repeat.svelte.ts';
  import type { Rows } from '../broker/rows.ts';
  import { session } from '../broker/session.svelte.ts';
  import { getPlace } from '../place.ts';
  import { w } from '../text/words.ts';
  import Action from './Action.svelte';
  import NameField from './NameField.svelte';

  const { kind, rows }: { kind: 'queue' | 'exchange'; rows: Rows } = $props();
  const place = getPlace();
  const { vhost } = place;
  const exchanges = $derived(rows.exchanges.map(({ name }) => name));
  let wasOpened = $state(false);
  const release = new Polled<{ rabbitmq_version: string }>(
    () => (wasOpened && kind === 'queue' ? [['overview'], { columns: 'rabbitmq_version' }] : undefined),
    3_600_000,
  );

  const blank = (): QueueSpec & ExchangeSpec => ({
    vhost,
    name: '',
    type: 'direct',
    durable: true,
    autoDelete: false,
    exclusive: false,
    internal: false,
    arguments: kind === 'queue' ? { 'x-queue-type': rows.inspection.vhosts[0]?.defaultQueueType ?? 'classic' } : {},
  });
  let spec = $state(blank());

  async function run() {
    const { name, type, durable, autoDelete, internal } = spec;
    const body = {
      durable,
      auto_delete: autoDelete,
      arguments: spec.arguments,
      ...(kind === 'exchange' && { type, internal }),
    };
    const { status } = await session.change('PUT', [`${kind}s`, vhost, name], { body });
    return () => (status === 201 ? w().created : w().existed)(code(name));
  }
</script>

<Action
  icon={Plus}
  label={t().add(t().kinds[kind])}
  verb={w().create}
  look="primary"
  question={w().inVhost(code(vhost))}
  isAllowed={place.isPermitted}
  onopen={() => ([spec, wasOpened] = [blank(), true])}
  {run}
>
  <NameField label={t().fields.name} bind:value={spec.name} />
  {#if kind === 'queue'}
    <QueueForm
      {spec}
      {exchanges}
      update={(change) => change(spec)}
      policy={{}}
      canRetry={release.value?.rabbitmq_version.startsWith('4.3') ?? false}
      isNew
    />
  {:else}
    <ExchangeForm {spec} {exchanges} update={(change) => change(spec)} />
  {/if}
</Action>
