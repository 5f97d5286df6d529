<script lang="ts">
  import { BaseEdge, EdgeLabel, type EdgeProps } from '@xyflow/svelte';
  import type { Edge } from '../state/graph.ts';
  import { getStage } from './stage.svelte.ts';
  import { STROKES } from './strokes.ts';

  const { id, data }: EdgeProps = $props();
  const stage = getStage();
  const edge = $derived(data?.edge as Edge);
  const route = $derived(stage.routes.get(id));
  const label = $derived(stage.layout.labels.get(id));
  const verdict = $derived(stage.view.verdicts?.get(id));
  const isSelected = $derived(stage.isSelected(id));
  const colour = $derived(verdict ? 'consumer' : isSelected ? 'accent' : STROKES[edge.kind].colour);
  const style = $derived(
    `stroke: var(--${colour}); stroke-width: ${verdict || isSelected ? 3 : 1.5}; stroke-dasharray: ${STROKES[edge.kind].dashes}; opacity: ${verdict === false ? 0.35 : 1}`,
  );
</script>

{#if route}
  <BaseEdge path={route.path} markerEnd="url(#arrow-{colour})" {style} />
  {#if label}
    <EdgeLabel x={route.label.x} y={route.label.y} transparent>
      <button type="button" class="nopan" aria-pressed={isSelected} onclick={() => stage.view.select('edge', id)}>
        <!-- biome-ignore format: only the space between two keys is wanted -->
        <span class="label" data-verdict={verdict}>{#each label.keys as lines, index}{index ? ' ' : ''}<span class="key">{#each lines as line}<span>{line}</span>{/each}</span>{/each}</span>
      </button>
    </EdgeLabel>
  {/if}
{/if}

<style>
  /* A finger gets more room than the label shows, however far out the view is. */
  button {
    display: grid;
    place-items: center;
    min-width: min(var(--small-target) / var(--zoom), 64px);
    min-height: min(var(--small-target) / var(--zoom), 64px);
  }

  .key span {
    display: block;
    white-space: pre;

    /* The rest of a long key. */
    + span {
      padding-left: 2ch;
    }
  }

  .key:has(span + span) {
    display: block;
    text-align: start;
  }

  .label {
    display: grid;
    padding: 2px 7px;
    border: 1px solid var(--line-strong);
    border-radius: 7px;
    background: var(--surface);
    font: 12px / 16px var(--mono);

    :hover > &,
    [aria-pressed="true"] > & {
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
