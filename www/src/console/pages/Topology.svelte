<!-- The playground's graph, on the running broker. This is the only page for which the broker is traced. -->
<script lang="ts">
  import { SvelteFlowProvider } from '@xyflow/svelte';
  import { untrack } from 'svelte';
  import Graph from '../../graph/Graph.svelte';
  import Icon from '../../graph/Icon.svelte';
  import { summaryOf } from '../../graph/summary.ts';
  import Connections from '../../panels/Connections.svelte';
  import Inspector from '../../panels/Inspector.svelte';
  import Legend from '../../panels/Legend.svelte';
  import Log from '../../panels/Log.svelte';
  import RouteTester from '../../panels/RouteTester.svelte';
  import Scope from '../../panels/Scope.svelte';
  import Settings from '../../panels/Settings.svelte';
  import SidePanel from '../../panels/SidePanel.svelte';
  import { type Node, nameIn } from '../../sources/nodes.ts';
  import { setWorkspace } from '../../state/context.ts';
  import { Workspace } from '../../state/workspace.svelte.ts';
  import { count, nameOf } from '../../text/format.ts';
  import { t } from '../../text/language.ts';
  import { Live } from '../broker/live.ts';
  import Heading from '../parts/Heading.svelte';
  import Trouble from '../parts/Trouble.svelte';
  import { getPlace, type PageProps } from '../place.ts';
  import { w } from '../text/words.ts';

  const { rows, name }: PageProps = $props();
  const place = getPlace();
  const live = new Live(
    place.vhost,
    untrack(() => rows),
  );
  const { view } = setWorkspace(new Workspace(live));

  untrack(() => view.topology.nodes.has(name) && view.goTo(name));

  $effect(() => {
    live.update(rows);
    untrack(() => view.read());
  });

  $effect(() => {
    place.watch.onTrace = (trace) => live.hear(trace);
    return () => {
      place.watch.onTrace = undefined;
      view.close();
    };
  });

  /** The page of a node. That of a producer or a consumer is its connection's. */
  function pageOf({ kind, id, name, absence }: Node): string | undefined {
    if (kind === 'queue' || kind === 'exchange') return absence ? undefined : place.href(`${kind}s`, name);
    const connection = Number.parseInt(nameIn(id), 10);
    return rows.connections.some((each) => each.id === connection) ? place.href('connections', connection) : undefined;
  }

  function onkeydown({ key, target }: KeyboardEvent) {
    if (key === 'Escape' && !(target as Element).matches('[type=search]'))
      [view.selection, view.isAsking] = [undefined, false];
  }
</script>

<svelte:window {onkeydown} />

<Heading>
  {#if view.snapshot.every > 1}
    <span class="hint">{t().sampled(count(view.snapshot.every))}</span>
  {/if}
  <input type="search" aria-label={t().search} placeholder={t().search} bind:value={view.query}>
</Heading>
<div class="panel topology">
  <div class="drawing">
    <Scope {view} />
    <SvelteFlowProvider><Graph {view} /></SvelteFlowProvider>
  </div>
  <SidePanel {view}>
    {#snippet inspectNode(node)}
      {const href = $derived(pageOf(node))}
      {const queue = $derived(node.kind === 'queue' && rows.queues.find((each) => each.name === node.name))}
      <Inspector title={t().kinds[node.kind]} name={nameOf(node.name)}>
        {#snippet sign()}
          <Icon kind={node.kind} size={17} />
        {/snippet}
        <p class={node.absence ? 'error' : 'hint'}>{node.absence ? t().whyAbsent[node.absence] : summaryOf(node)}</p>
        {#if queue}
          <Trouble {queue} />
          <Settings info={queue} />
        {/if}
        {#if href}
          <a class="button primary" {href}>{w().openPage}</a>
        {/if}
        <Connections {view} id={node.id} />
      </Inspector>
    {/snippet}
    {#snippet below()}
      <RouteTester {view} />
      <Legend />
    {/snippet}
  </SidePanel>
  <div class="log"><Log {view} /></div>
</div>

<style>
  .topology {
    display: grid;
    flex: 1 0 560px;
    grid-template: "drawing side" minmax(0, 1fr) "log side" 170px / minmax(0, 1fr) 300px;
    contain: strict;
  }

  .drawing {
    display: flex;
    flex-direction: column;
    min-height: 0;
  }

  .log {
    display: grid;
    grid-area: log;
    grid-template: minmax(0, 1fr) / minmax(0, 1fr);
    border-top: 1px solid var(--line);
  }

  @media (width < 1000px) {
    .topology {
      display: block;
      flex: none;
      contain: none;
    }
  }
</style>
