<script lang="ts">
  import { t } from '../../text/language.ts';
  import { type QueueRow, severityOf } from '../broker/rows.ts';
  import { w } from '../text/words.ts';
  import { type Column, counted, minor, rated } from './columns.ts';
  import GraphLink from './GraphLink.svelte';
  import Named from './Named.svelte';
  import Table from './Table.svelte';
  import Trouble from './Trouble.svelte';

  const { queues, title, empty }: { queues: QueueRow[]; title?: string; empty?: string } = $props();
  const columns: Column<QueueRow>[] = $derived([
    { key: 'name', label: t().fields.name, value: (row) => row.name, cell: named, width: 'minmax(0, 1.5fr)' },
    { key: 'state', label: w().state, value: severityOf, cell: trouble, width: 'minmax(0, 1.3fr)', isDescending: true },
    counted('ready', t().columns.ready, (row) => row.ready),
    counted('unacked', t().columns.unacked, (row) => row.unacked),
    counted('consumers', w().pages.consumers, (row) => row.consumers),
    minor(rated('in', w().incoming, (row) => row.publishRate)),
    minor(rated('out', w().outgoing, (row) => row.deliverRate)),
  ]);
</script>

{#snippet named(info: QueueRow)}
  <Named {info} />
{/snippet}
{#snippet trouble(queue: QueueRow)}
  <Trouble {queue} />
{/snippet}

<Table {title} {empty} {columns} rows={queues} keyOf={({ name }) => name} order="state">
  {#snippet actions({ name })}
    <GraphLink kind="queue" {name} />
  {/snippet}
</Table>
