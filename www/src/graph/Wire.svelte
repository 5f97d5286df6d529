<script lang="ts">
  import { BaseEdge, EdgeLabel, type EdgeProps } from '@xyflow/svelte';
  import type { Edge } from '../state/graph.ts';
  import { labelLines } from './layout.ts';
  import { getStage } from './stage.svelte.ts';
  import { STROKES } from './strokes.ts';

  const { id, data }: EdgeProps = $props();
  const stage = getStage();
  const edge = $derived(data?.edge as Edge);
  const route = $derived(stage.routes.get(id));
  const verdict = $derived(stage.view.verdicts?.get(id));
  const isSelected = $derived(stage.isSelected(id));
  const colour = $derived(verdict ? 'consumer' : isSelected ? 'accent' : STROKES[edge.kind].colour);
  const style = $derived(
    `stroke: var(--${colour}); stroke-width: ${verdict || isSelected ? 3 : 1.5}; stroke-dasharray: ${STROKES[edge.kind].dashes}; opacity: ${verdict === false ? 0.35 : 1}`,
  );
</script>

{#if route}
  <BaseEdge path={route.path} markerEnd="url(#arrow-{colour})" {style} />
  {#if edge.labels.length > 0}
    <EdgeLabel x={route.label.x} y={route.label.y} transparent>
      <button
        type="button"
        class="label nopan"
        data-verdict={verdict}
        aria-pressed={isSelected}
        onclick={() => (stage.view.selection = { type: 'edge', id })}
      >
        {labelLines(edge).join('\n')}
      </button>
    </EdgeLabel>
  {/if}
{/if}

<style>
  .label {
    display: block;
    padding: 2px 7px;
    border: 1px solid var(--line-strong);
    border-radius: 7px;
    background: var(--surface);
    font: 12px / 16px var(--mono);
    white-space: pre;

    &:hover,
    &[aria-pressed="true"] {
      border-color: var(--accent);
    }

    &[data-verdict="true"] {
      border-color: var(--consumer);
      background: var(--consumer);
      color: var(--surface);
    }

    &[data-verdict="false"] {
      border-style: dashed;
      color: var(--muted);
    }
  }
</style>
