<!-- Every node of the vhost that the search finds, in an order of the user's choosing. -->
<script lang="ts">
  import TriangleAlert from '@lucide/svelte/icons/triangle-alert';
  import { KINDS } from '../design/kinds.ts';
  import Name from '../forms/Name.svelte';
  import Icon from '../graph/Icon.svelte';
  import type { Node } from '../sources/nodes.ts';
  import { finderOf } from '../state/scope.ts';
  import type { View } from '../state/view.svelte.ts';
  import { count, nameOf } from '../text/format.ts';
  import { t } from '../text/language.ts';
  import { byName } from '../text/names.ts';
  import More from './More.svelte';

  const PAGE = 100;

  const readyIn = (node: Node) => (node.kind === 'queue' && !node.absence ? node.ready : undefined);
  const unackedIn = (node: Node) =>
    node.kind === 'consumer' ? node.holding : node.kind === 'queue' && !node.absence ? node.unacked : undefined;

  /** Counts sort with the largest first. */
  const COLUMNS = {
    kind: (one: Node, other: Node) => KINDS.indexOf(one.kind) - KINDS.indexOf(other.kind),
    name: (one: Node, other: Node) => byName(one.name, other.name),
    ready: (one: Node, other: Node) => (readyIn(other) ?? -1) - (readyIn(one) ?? -1),
    unacked: (one: Node, other: Node) => (unackedIn(other) ?? -1) - (unackedIn(one) ?? -1),
  };
  type Column = keyof typeof COLUMNS;
  const columns = Object.keys(COLUMNS) as Column[];

  const { view }: { view: View } = $props();
  let order = $state.raw<{ column: Column; sign: number }>({ column: 'kind', sign: 1 });
  let limit = $state(PAGE);
  /** Under the mouse the rows keep their places, so that one can be chosen. */
  let isPointedAt = $state(false);

  const isByCount = $derived(order.column === 'ready' || order.column === 'unacked');
  const named = $derived(
    [...view.topology.nodes.values()].filter(({ name }) => finderOf(view.query)(name)).sort(COLUMNS.name),
  );
  let held: { order?: object; named?: object; ids: string[] } = { ids: [] };
  const ids = $derived.by(() => {
    if (isPointedAt && held.order === order && held.named === named) return held.ids;
    const nodes = isByCount ? named.map((node) => view.whole.nodes.get(node.id) ?? node) : named;
    const sorted = nodes.toSorted((one, other) => order.sign * COLUMNS[order.column](one, other));
    held = { order, named, ids: sorted.map(({ id }) => id) };
    return held.ids;
  });
  const isRising = $derived(order.sign > 0 !== isByCount);
</script>

<table>
  <thead>
    <tr>
      {#each columns as column (column)}
        {const isSorted = $derived(order.column === column)}
        <th class={column} aria-sort={isSorted ? (isRising ? 'ascending' : 'descending') : undefined}>
          <button type="button" onclick={() => (order = { column, sign: isSorted ? -order.sign : 1 })}>
            {t().columns[column]}<span aria-hidden="true">{isSorted ? (isRising ? '↑' : '↓') : ''}</span>
          </button>
        </th>
      {/each}
    </tr>
  </thead>
  <tbody onpointerenter={() => (isPointedAt = true)} onpointerleave={() => (isPointedAt = false)}>
    {#each ids.slice(0, limit) as id (id)}
      {const node = $derived(view.whole.nodes.get(id))}
      {const level = $derived(view.levels.get(id))}
      {#if node}
        {const [ready, unacked] = $derived([readyIn(node), unackedIn(node)])}
        {const name = $derived(node.name)}
        <tr class={{ selected: view.selection?.id === id }}>
          <td class="kind"><Icon kind={node.kind} /><span class="unseen">{t().kinds[node.kind]}</span></td>
          <td class="name">
            <button type="button" onclick={() => view.goTo(id)}>
              <Name text={nameOf(name)} />
              {#if node.absence}
                <span class="error">{t().absences[node.absence]}</span>
              {/if}
              {#if level}
                <span data-level={level}>
                  <TriangleAlert size={12} color="var(--tone)" role="img" aria-label={t().problems.levels[level]} />
                </span>
              {/if}
            </button>
          </td>
          <td>{ready === undefined ? '' : count(ready)}</td>
          <td>{unacked === undefined ? '' : count(unacked)}</td>
        </tr>
      {/if}
    {/each}
  </tbody>
</table>
<More count={ids.length - limit} onclick={() => (limit += PAGE)} />

<style>
  table {
    width: 100%;
    border-spacing: 0;
    font-size: 12.5px;
    font-variant-numeric: tabular-nums;
  }

  button {
    width: 100%;
    min-height: var(--small-target);
    text-align: inherit;
    outline-offset: -2px;
  }

  th {
    position: sticky;
    top: 0;
    z-index: 1;
    padding: 0;
    border-bottom: 1px solid var(--line);
    background: var(--surface);
    color: var(--muted);
    font-size: 11px;
    font-weight: 500;
    white-space: nowrap;

    button {
      min-width: var(--small-target);
      padding: 0 3px;
    }
  }

  td {
    padding: 0 6px 0 0;
    color: var(--muted);
    text-align: end;
  }

  .kind {
    padding: 0;
    text-align: center;
  }

  .name {
    width: 100%;
    color: var(--text);
    line-height: 1.3;
    text-align: start;
  }

  td button {
    padding: 4px 3px;

    /* The whole row answers to it. */
    &::after {
      position: absolute;
      inset: 0;
      content: "";
    }
  }

  tbody tr {
    position: relative;

    &:hover,
    &.selected {
      background: var(--sunken);
    }
  }
</style>
