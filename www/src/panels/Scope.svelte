<!-- Says which part of the graph is on show, and leads to the rest. -->
<script lang="ts">
  import Prose from '../forms/Prose.svelte';
  import { getWorkspace } from '../state/context.ts';
  import { finderOf } from '../state/scope.ts';
  import type { View } from '../state/view.svelte.ts';
  import { nameOf } from '../text/format.ts';
  import { t } from '../text/language.ts';

  const { view }: { view: View } = $props();
  const workspace = getWorkspace();
  const words = $derived(t().scope);
  const focused = $derived(view.topology.nodes.get(view.focus?.id ?? ''));

  const elsewhere = $derived.by(() => {
    if (view.scope !== 'search') return [];
    const has = finderOf(view.query);
    const found = view.source.terms?.().filter(({ vhost, text }) => vhost !== view.source.vhost && has(text)) ?? [];
    return [...Map.groupBy(found, ({ vhost }) => vhost)].map(([vhost, terms]) => ({
      vhost,
      count: new Set(terms.map(({ text }) => text)).size,
    }));
  });
</script>

{#if view.scope || view.isLarge}
  <div class="scope row">
    <p class="grow">
      {#if view.scope === 'focus' && focused}
        <Prose text={words.focus(nameOf(focused.name))} />
      {:else}
        {words[view.scope === 'path' || view.scope === 'search' ? view.scope : 'whole']}
      {/if}
      <span class="hint">{words.count(view.graph.nodes.size, view.topology.nodes.size)}</span>
    </p>
    {#each elsewhere as { vhost, count } (vhost)}
      <button type="button" class="button" onclick={() => workspace.restart(vhost)}>
        {words.elsewhere(count, vhost)}
      </button>
    {/each}
    {#if view.scope === 'focus'}
      <button type="button" class="button" onclick={() => view.focusOn(focused?.id, !view.focus?.isNear)}>
        {view.focus?.isNear ? words.further : words.nearer}
      </button>
    {/if}
    {#if view.scope}
      <button type="button" class="button" onclick={() => view.focusOn()}>{words.all}</button>
    {/if}
  </div>
{/if}

<style>
  .scope {
    flex-wrap: wrap;
    min-height: calc(var(--target) + 9px);
    padding: 4px 12px;
    border-bottom: 1px solid var(--line);
    font-size: 13px;
  }

  p {
    min-width: 200px;
  }

  @media (width < 700px) {
    p {
      flex-basis: 100%;
    }
  }
</style>
