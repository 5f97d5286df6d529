<script lang="ts">
  import { t } from '../../text/language.ts';
  import type { ExchangeRow } from '../broker/rows.ts';
  import { type Column, counted, minor, rated } from '../parts/columns.ts';
  import Declare from '../parts/Declare.svelte';
  import GraphLink from '../parts/GraphLink.svelte';
  import Heading from '../parts/Heading.svelte';
  import Named from '../parts/Named.svelte';
  import Table from '../parts/Table.svelte';
  import type { PageProps } from '../place.ts';
  import { w } from '../text/words.ts';

  const { rows }: PageProps = $props();
  const columns: Column<ExchangeRow>[] = $derived([
    { key: 'name', label: t().fields.name, value: (row) => row.name, cell: named, width: 'minmax(0, 2fr)' },
    { key: 'type', label: t().fields.type, value: (row) => row.type },
    counted('bindings', w().bindings.queue, (row) => row.bindings),
    minor(counted('published', w().published, (row) => row.published)),
    rated('in', w().incoming, (row) => row.publishRate),
  ]);
</script>

{#snippet named(info: ExchangeRow)}
  <Named {info} />
{/snippet}

<Heading><Declare kind="exchange" {rows} /></Heading>
<Table {columns} rows={rows.exchanges} keyOf={({ name }) => name}>
  {#snippet actions({ name })}
    <GraphLink kind="exchange" {name} />
  {/snippet}
</Table>
