<script lang="ts">
  import Prose from '../forms/Prose.svelte';
  import { getWorkspace } from '../state/context.ts';
  import type { View } from '../state/view.svelte.ts';
  import { t } from '../text/language.ts';
  import EdgeInspector from './EdgeInspector.svelte';
  import Faults from './Faults.svelte';
  import Legend from './Legend.svelte';
  import MessageInspector from './MessageInspector.svelte';
  import NodeInspector from './NodeInspector.svelte';
  import Tester from './Tester.svelte';

  const { view }: { view: View } = $props();
  const workspace = getWorkspace();
  const selection = $derived(view.selection);
  const node = $derived(selection?.type === 'node' ? view.whole.nodes.get(selection.id) : undefined);
  const edge = $derived(selection?.type === 'edge' ? view.topology.edges.get(selection.id) : undefined);
  const isInspecting = $derived(Boolean(node ?? edge) || selection?.type === 'message');
</script>

<section class="sidebar" aria-label={t().details}>
  <div class="stack tries" hidden={isInspecting && view.isLarge}>
    <h2>{t().tryThis}</h2>
    <ol>
      {#each workspace.guide.tries as text (text)}
        <li><Prose {text} /></li>
      {/each}
    </ol>
  </div>
  {#key selection?.key ?? selection}
    {#if node}
      <NodeInspector {view} {node} />
    {:else if edge}
      <EdgeInspector {view} {edge} />
    {:else if selection?.type === 'message'}
      <MessageInspector {view} id={selection.id} message={selection.message} isWaiting={selection.isWaiting} />
    {/if}
  {/key}
  {#if view.source.recording}
    <Faults {view} />
  {/if}
  {#if view.source.explain}
    <Tester {view} />
  {/if}
  {#if !isInspecting}
    <Legend />
  {/if}
</section>

<style>
  .sidebar {
    position: relative;
    grid-area: side;
    overflow-y: auto;
    border-left: 1px solid var(--line);

    > :global(*) {
      padding: 14px 16px;
    }

    > :global(* + *) {
      border-top: 1px solid var(--line);
    }
  }

  .tries {
    gap: 6px;
    background: color-mix(in srgb, var(--accent) 5%, var(--surface));

    &[hidden] {
      display: none;
    }

    h2 {
      color: var(--accent);
    }
  }

  ol {
    display: grid;
    gap: 5px;
    padding-left: 18px;
    font-size: 13px;
    list-style: decimal;
  }

  li::marker {
    color: var(--muted);
  }

  @media (width < 1000px) {
    .sidebar {
      border-top: 1px solid var(--line);
      border-left: 0;
    }
  }
</style>
