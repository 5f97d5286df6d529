<!-- What is open beside the graph: the list of nodes, or the problems. -->
<script lang="ts">
  import type { View } from '../state/view.svelte.ts';
  import { t } from '../text/language.ts';
  import NodeList from './NodeList.svelte';
  import Problems from './Problems.svelte';

  const { view }: { view: View } = $props();
</script>

{#if view.pane}
  <section class="pane" aria-label={view.pane === 'list' ? t().list : t().problems.title} tabindex="-1">
    {#if view.pane === 'list'}
      <NodeList {view} />
    {:else}
      <Problems {view} />
    {/if}
  </section>
{/if}

<style>
  .pane {
    flex: none;
    width: clamp(260px, 22vw, 420px);
    overflow-y: auto;
    border-right: 1px solid var(--line);
    background: var(--surface);
    outline: 0;
    contain: strict;
  }

  @media (width < 1000px) {
    .pane {
      width: auto;
      max-height: 45svh;
      border-right: 0;
      border-bottom: 1px solid var(--line);
      contain: content;
    }
  }
</style>
