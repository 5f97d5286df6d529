<!-- A node's edges, and the way to add one without dragging. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { TARGETS } from '../design/edits.ts';
  import type { NodeId } from '../design/kinds.ts';
  import Field from '../forms/Field.svelte';
  import type { Node } from '../sources/nodes.ts';
  import { getWorkspace } from '../state/context.ts';
  import type { View } from '../state/view.svelte.ts';
  import { nameOf } from '../text/format.ts';
  import { t } from '../text/language.ts';

  const MAX_SHOWN = 30;

  const { view, id }: { view: View; id: NodeId } = $props();
  const workspace = getWorkspace();
  const graph = $derived.by(() => {
    void view.shape;
    return untrack(() => view.whole);
  });
  const node = $derived(graph.nodes.get(id));
  const edges = $derived([...graph.edges.values()].filter(({ from, to }) => from === id || to === id));
  const targets = $derived(
    [...graph.nodes.values()].filter((other) => node && other.id !== id && TARGETS[node.kind].includes(other.kind)),
  );
</script>

{#if edges.length > 0}
  <h3>{t().connections}</h3>
  <ul>
    {#each edges.slice(0, MAX_SHOWN) as edge (edge.id)}
      <li>
        <button type="button" class="item" onclick={() => (view.selection = { type: 'edge', id: edge.id })}>
          <span class="grow clip"
            >{edge.from === id ? '→' : '←'}
            {nameOf(graph.nodes.get(edge.from === id ? edge.to : edge.from)?.name ?? '')}</span
          >
          <span class="hint clip">{edge.labels.join(', ') || t().links[edge.kind]}</span>
        </button>
      </li>
    {/each}
  </ul>
  {#if edges.length > MAX_SHOWN}
    <p class="hint">{t().more(edges.length - MAX_SHOWN)}</p>
  {/if}
{/if}
{#if workspace.simulation && node && targets.length > 0}
  {#key edges}
    <Field
      label={t().connectTo}
      value=""
      options={[['', '…'], ...targets.map(({ id, kind, name }) => [id, `${t().kinds[kind]} ${nameOf(name)}`] as const)]}
      onchange={(target) => target && workspace.connect(node, graph.nodes.get(target) as Node)}
    />
  {/key}
{/if}

<style>
  ul {
    margin: -6px -6px 0;
  }
</style>
