<!-- A node's edges, and the way to add one without dragging. -->
<script lang="ts">
  import { TARGETS } from '../design/edits.ts';
  import type { NodeId } from '../design/kinds.ts';
  import Field from '../forms/Field.svelte';
  import Name from '../forms/Name.svelte';
  import type { Node } from '../sources/nodes.ts';
  import { getWorkspace } from '../state/context.ts';
  import type { View } from '../state/view.svelte.ts';
  import { nameOf } from '../text/format.ts';
  import { t } from '../text/language.ts';
  import More from './More.svelte';

  const PAGE = 30;

  const props: { view: View; id: NodeId } = $props();
  // Derived, so that what follows changes with their values, and not with every new count of the node.
  const { view, id } = $derived(props);
  const workspace = getWorkspace();
  const { nodes } = $derived(view.topology);
  const node = $derived(nodes.get(id));
  const edges = $derived([...view.topology.edges.values()].filter(({ from, to }) => from === id || to === id));
  const targets = $derived(
    [...nodes.values()]
      .filter((other) => node && other.id !== id && !other.absence && TARGETS[node.kind].includes(other.kind))
      .map((other) => [other.id, `${t().kinds[other.kind]} ${nameOf(other.name)}`] as const),
  );
  let limit = $state(PAGE);
</script>

{#if workspace.simulation && node && !node.absence && targets.length > 0}
  <Field
    label={t().connectTo}
    value=""
    options={[['', '…'], ...targets]}
    hint={node.kind === 'queue' ? t().dragEmpties : undefined}
    isAction
    onchange={(target) => workspace.connect(node, nodes.get(target) as Node)}
  />
{/if}
{#if edges.length > 0}
  <h3>{t().connections}</h3>
  <ul>
    {#each edges.slice(0, limit) as edge}
      <li>
        <button type="button" class="item" onclick={() => view.select('edge', edge.id)}>
          <span class="whole">
            {edge.from === id ? '→' : '←'}
            <Name text={nameOf(nodes.get(edge.from === id ? edge.to : edge.from)?.name ?? '')} />
          </span>
          <span class="hint whole"><Name text={edge.labels.join(', ') || t().links[edge.kind]} /></span>
        </button>
      </li>
    {/each}
  </ul>
  <More count={edges.length - limit} onclick={() => (limit += PAGE)} />
{/if}

<style>
  ul {
    margin: -6px -6px 0;
  }

  .item {
    flex-wrap: wrap;
    gap: 0 8px;
    justify-content: space-between;
  }
</style>
