<script lang="ts">
  import RefreshCw from '@lucide/svelte/icons/refresh-cw';
  import { t } from '../../text/language.ts';
  import { distinct } from '../../text/names.ts';
  import { code } from '../../text/phrases.ts';
  import ShovelForm from '../admin/ShovelForm.svelte';
  import { Polled } from '../broker/repeat.svelte.ts';
  import { session } from '../broker/session.svelte.ts';
  import Action from '../parts/Action.svelte';
  import { type Column, counted } from '../parts/columns.ts';
  import Heading from '../parts/Heading.svelte';
  import Remove from '../parts/Remove.svelte';
  import Table from '../parts/Table.svelte';
  import { getPlace, type PageProps } from '../place.ts';
  import { w } from '../text/words.ts';

  type End = 'src' | 'dest';

  interface Status extends Partial<Record<`${End}_${'uri' | 'queue' | 'exchange'}`, string>> {
    name: string;
    state?: 'starting' | 'running' | 'terminated';
    reason?: string;
    forwarded?: number;
  }

  const { rows }: PageProps = $props();
  const place = getPlace();
  const { vhost } = place;
  // A policymaker may read what shovels there are, and a monitor how they are doing.
  const mayChange = $derived(place.is('policymaker'));
  const statuses = new Polled<Status[]>(() => (place.is('monitoring') ? [['shovels', vhost]] : undefined));
  const parameters = new Polled<{ name: string; value: Record<string, unknown> }[]>(() =>
    mayChange ? [['parameters', 'shovel', vhost]] : undefined,
  );

  const withoutLogin = (uri: unknown) => String(uri).replace(/\/\/[^/]*@/g, '//');
  const shovels = $derived(
    parameters.value?.map(({ name, value }): Status => {
      const ends = (['src', 'dest'] as const).map((end) => ({
        [`${end}_uri`]: withoutLogin(value[`${end}-uri`]),
        [`${end}_queue`]: value[`${end}-queue`],
        [`${end}_exchange`]: value[`${end}-exchange`],
      }));
      return Object.assign(
        { name },
        ...ends,
        statuses.value?.find((status) => status.name === name),
      );
    }) ?? statuses.value,
  );

  const endOf = (row: Status, end: End) =>
    `${row[`${end}_queue`] ?? row[`${end}_exchange`] ?? ''} · ${row[`${end}_uri`] ?? ''}`;
  const columns: Column<Status>[] = $derived([
    { key: 'name', label: t().fields.name, value: (row) => distinct(row.name) },
    { key: 'state', label: w().state, value: (row) => row.state ?? '', cell: state },
    { key: 'from', label: w().from, value: (row) => endOf(row, 'src'), width: 'minmax(0, 1.5fr)' },
    { key: 'to', label: w().to, value: (row) => endOf(row, 'dest'), width: 'minmax(0, 1.5fr)' },
    ...(statuses.value ? [counted<Status>('forwarded', w().shovel.forwarded, (row) => row.forwarded ?? 0)] : []),
  ]);

  async function restart(name: string) {
    await session.change('DELETE', ['shovels', 'vhost', vhost, name, 'restart']);
    return () => w().shovel.restarted(code(name));
  }
</script>

{#snippet state({ state, reason }: Status)}
  {#if state}
    <p class="row" data-level={{ running: 'good', starting: 'advice', terminated: 'error' }[state]}>
      <span class="swatch" style:background="var(--tone)"></span>{w().shovel.states[state]}
    </p>
    <p class="reply" lang="en">{reason}</p>
  {/if}
{/snippet}

<Heading><ShovelForm queues={rows.queues} others={shovels} isAllowed={mayChange} /></Heading>
<Table {columns} rows={shovels} error={parameters.error ?? statuses.error} keyOf={({ name }) => name} actionCount={2}>
  {#snippet actions({ name })}
    <Action
      icon={RefreshCw}
      label={w().shovel.restart(name)}
      verb={t().restart}
      look="icon"
      isAllowed={mayChange && place.is('monitoring')}
      run={() => restart(name)}
    />
    <Remove
      label={t().designs.delete(name)}
      path={['parameters', 'shovel', vhost, name]}
      question={w().shovel.confirmDelete(code(name), code(vhost))}
      isAllowed={mayChange}
    />
  {/snippet}
</Table>
