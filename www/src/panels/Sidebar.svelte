<script lang="ts">
  import Prose from '../forms/Prose.svelte';
  import { getWorkspace } from '../state/context.ts';
  import type { View } from '../state/view.svelte.ts';
  import { t } from '../text/language.ts';
  import Faults from './Faults.svelte';
  import Legend from './Legend.svelte';
  import NodeInspector from './NodeInspector.svelte';
  import RouteTester from './RouteTester.svelte';
  import SidePanel from './SidePanel.svelte';

  const { view }: { view: View } = $props();
  const workspace = getWorkspace();
</script>

<SidePanel {view}>
  {#snippet above(isInspecting)}
    <div class="stack tries" hidden={isInspecting && view.isLarge}>
      <h2>{t().tryThis}</h2>
      <ol>
        {#each workspace.guide.tries as text (text)}
          <li><Prose {text} /></li>
        {/each}
      </ol>
    </div>
  {/snippet}
  {#snippet inspectNode(node)}
    <NodeInspector {view} {node} />
  {/snippet}
  {#snippet below(isInspecting)}
    {#if view.source.recording}
      <Faults {view} />
    {/if}
    {#if view.source.explain}
      <RouteTester {view} />
    {/if}
    {#if !isInspecting}
      <Legend />
    {/if}
  {/snippet}
</SidePanel>

<style>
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
</style>
