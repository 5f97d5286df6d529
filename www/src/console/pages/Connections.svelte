<script lang="ts">
  import { t } from '../../text/language.ts';
  import { distinct } from '../../text/names.ts';
  import type { ConnectionRow } from '../broker/rows.ts';
  import { type Column, counted, minor, rated } from '../parts/columns.ts';
  import Disconnect from '../parts/Disconnect.svelte';
  import Heading from '../parts/Heading.svelte';
  import Table from '../parts/Table.svelte';
  import { getPlace, type PageProps } from '../place.ts';
  import { w } from '../text/words.ts';

  const { rows }: PageProps = $props();
  const place = getPlace();
  const columns: Column<ConnectionRow>[] = $derived([
    {
      key: 'name',
      label: t().fields.name,
      value: (row) => `${row.title} ${row.address}`,
      cell: named,
      width: 'minmax(0, 2.4fr)',
    },
    { key: 'user', label: w().user, value: (row) => distinct(row.user) },
    { key: 'protocol', label: w().protocol, value: (row) => row.protocol },
    minor(counted('channels', w().pages.channels, (row) => row.channels)),
    minor(counted('consumers', w().pages.consumers, (row) => row.consumers)),
    counted('unacked', t().columns.unacked, (row) => row.unacked),
    rated('in', w().published, (row) => row.publishRate),
    minor(rated('out', w().delivered, (row) => row.deliverRate)),
  ]);
</script>

{#snippet named({ id, title, address }: ConnectionRow)}
  <a href={place.href('connections', id)}>{distinct(title)}</a>
  {#if title !== address}
    <span class="hint">{address.split(' -> ')[0]}</span>
  {/if}
{/snippet}

<Heading />
<Table
  {columns}
  rows={rows.connections}
  keyOf={({ id, openedAt }) => `${id} ${openedAt}`}
  empty={place.is('monitoring') ? w().noConnections : w().noOwnConnections}
>
  {#snippet actions(connection)}
    <Disconnect {connection} look="icon" />
  {/snippet}
</Table>

<style>
  a {
    margin-right: 4px;
  }

  .hint {
    font-weight: 400;
  }
</style>
