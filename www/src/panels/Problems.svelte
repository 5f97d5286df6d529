<script lang="ts">
  import Name from '../forms/Name.svelte';
  import Icon from '../graph/Icon.svelte';
  import { getWorkspace } from '../state/context.ts';
  import type { View } from '../state/view.svelte.ts';
  import { nameOf } from '../text/format.ts';
  import { t } from '../text/language.ts';
  import More from './More.svelte';
  import ProblemText from './ProblemText.svelte';

  const PAGE = 50;

  const { view }: { view: View } = $props();
  const workspace = getWorkspace();
  let limit = $state(PAGE);
  const elsewhere = $derived(
    [...Map.groupBy(view.findings ?? [], ({ vhost = view.source.vhost }) => vhost)].filter(
      ([vhost]) => vhost !== view.source.vhost,
    ),
  );
</script>

<ul class="stack">
  {#each view.problems.slice(0, limit) as problem}
    {const node = $derived(view.topology.nodes.get(problem.node ?? ''))}
    <li>
      {#if node}
        <button type="button" class="item" onclick={() => view.goTo(node.id)}>
          <Icon kind={node.kind} /><b class="whole"><Name text={nameOf(node.name)} /></b>
        </button>
      {/if}
      <span class="unseen">{t().problems.levels[problem.level]}</span>
      <ProblemText {problem} />
    </li>
  {:else}
    <li class="hint">{t().problems.none}</li>
  {/each}
  {#each elsewhere as [vhost, { length }] (vhost)}
    <li>
      <button type="button" class="button" onclick={() => workspace.restart(vhost)}>
        {t().scope.elsewhere(length, vhost)}
      </button>
    </li>
  {/each}
</ul>
<More count={view.problems.length - limit} onclick={() => (limit += PAGE)} />

<style>
  ul {
    padding: 10px 12px;
  }

  .item {
    margin-left: -6px;
  }
</style>
