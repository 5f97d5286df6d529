<!-- The column beside a graph. It shows what is selected there, between its other sections. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { Node } from '../sources/nodes.ts';
  import type { View } from '../state/view.svelte.ts';
  import { t } from '../text/language.ts';
  import EdgeInspector from './EdgeInspector.svelte';
  import MessageInspector from './MessageInspector.svelte';

  interface Props {
    view: View;
    above?: Snippet<[isInspecting: boolean]>;
    inspectNode: Snippet<[Node]>;
    below: Snippet<[isInspecting: boolean]>;
  }

  const { view, above, inspectNode, below }: Props = $props();
  const selection = $derived(view.selection);
  const node = $derived(selection?.type === 'node' ? view.whole.nodes.get(selection.id) : undefined);
  const edge = $derived(selection?.type === 'edge' ? view.topology.edges.get(selection.id) : undefined);
  const isInspecting = $derived(Boolean(node ?? edge) || selection?.type === 'message');
</script>

<section class="sidebar" aria-label={t().details}>
  {@render above?.(isInspecting)}
  {#key selection?.key ?? selection}
    {#if node}
      {@render inspectNode(node)}
    {:else if edge}
      <EdgeInspector {view} {edge} />
    {:else if selection?.type === 'message'}
      <MessageInspector {view} id={selection.id} message={selection.message} isWaiting={selection.isWaiting} />
    {/if}
  {/key}
  {@render below(isInspecting)}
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

  @media (width < 1000px) {
    .sidebar {
      border-top: 1px solid var(--line);
      border-left: 0;
    }
  }
</style>
