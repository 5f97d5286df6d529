<script lang="ts">
  import { SvelteFlowProvider } from '@xyflow/svelte';
  import { onMount } from 'svelte';
  import { PLAYGROUND } from './design/link.ts';
  import { keepFocus } from './forms/focus.ts';
  import Graph from './graph/Graph.svelte';
  import Banner from './panels/Banner.svelte';
  import Charts from './panels/Charts.svelte';
  import Header from './panels/Header.svelte';
  import Log from './panels/Log.svelte';
  import Pane from './panels/Pane.svelte';
  import Playback from './panels/Playback.svelte';
  import Scope from './panels/Scope.svelte';
  import Sidebar from './panels/Sidebar.svelte';
  import Toolbar from './panels/Toolbar.svelte';
  import { setWorkspace } from './state/context.ts';
  import { Workspace } from './state/workspace.svelte.ts';
  import { t } from './text/language.ts';

  /** The way to the console, if a broker serves the page. */
  const { consoleHref }: { consoleHref?: string } = $props();
  const workspace = setWorkspace(new Workspace());
  let isDropping = $state(false);

  const openLink = () => void workspace.openLink(consoleHref === undefined ? '' : PLAYGROUND);

  onMount(() => {
    openLink();
    return () => workspace.view.close();
  });

  $effect.pre(() => {
    document.title = t().title;
  });

  function onkeydown(event: KeyboardEvent) {
    const target = event.target as Element;
    if (event.defaultPrevented || event.isComposing || target.closest('dialog')) return;
    if (event.key !== 'Escape' && target.closest('input, textarea, select')) return;
    const key = (event.ctrlKey || event.metaKey ? 'mod+' : '') + event.key.toLowerCase();
    if (key === 'escape') return dismiss(target);
    if (key === 'delete' || key === 'backspace') workspace.remove?.();
    else if (key === 'mod+z' && workspace.simulation) workspace[event.shiftKey ? 'redo' : 'undo']();
    else if (key === ' ' && !target.closest('button, summary') && workspace.view.source.clock) workspace.view.toggle();
    else return;
    event.preventDefault();
  }

  function dismiss(target: Element) {
    const { view } = workspace;
    if (target.matches('[type=search]')) return;
    if (view.selection) view.selection = undefined;
    else view.isAsking = false;
  }

  function ondragover(event: DragEvent) {
    isDropping = event.dataTransfer?.types.includes('Files') ?? false;
    if (isDropping) event.preventDefault();
  }

  function ondrop(event: DragEvent) {
    const file = event.dataTransfer?.files[0];
    isDropping = false;
    if (!file) return;
    event.preventDefault();
    workspace.openFile(file);
  }
</script>

<svelte:window {onkeydown} {ondragover} {ondrop} ondragleave={() => (isDropping = false)} onhashchange={openLink} />

<div class="app" {@attach keepFocus('.graph')}>
  <Header {consoleHref} />
  <main>
    <div class="stage">
      <Banner />
      <Toolbar />
      {#key workspace.view}
        <div class="split">
          <Pane view={workspace.view} />
          <div class="drawing">
            <Scope view={workspace.view} />
            <SvelteFlowProvider>
              <Graph view={workspace.view} />
            </SvelteFlowProvider>
          </div>
        </div>
      {/key}
      <Playback />
    </div>
    {#key workspace.view}
      <Sidebar view={workspace.view} />
      {#if workspace.shows('charts') || workspace.shows('log')}
        <div class="dock">
          {#if workspace.shows('charts')}
            <Charts view={workspace.view} />
          {/if}
          {#if workspace.shows('log')}
            <Log view={workspace.view} />
          {/if}
        </div>
      {/if}
    {/key}
    {#if isDropping}
      <p class="drop">{t().drop}</p>
    {/if}
  </main>
</div>

<style>
  .app {
    display: grid;
    grid-template: auto minmax(0, 1fr) / minmax(0, 1fr);
    height: 100dvh;
    min-height: 640px;
  }

  main {
    display: grid;
    grid-template: "stage side" minmax(0, 1fr) "dock side" auto / minmax(0, 1fr) 330px;
  }

  .stage {
    display: flex;
    flex-direction: column;
    grid-area: stage;
    background: var(--page);
  }

  .split,
  .drawing {
    display: flex;
    flex: 1;
    min-width: 0;
    min-height: 0;
  }

  .drawing {
    flex-direction: column;
  }

  .dock {
    display: grid;
    grid: minmax(0, 1fr) / auto-flow minmax(0, 1fr);
    grid-area: dock;
    gap: 1px;
    height: clamp(150px, 22vh, 230px);
    padding-top: 1px;
    background: var(--line);

    > :global(*) {
      background: var(--surface);
    }
  }

  .drop {
    position: fixed;
    inset: 12px;
    z-index: 30;
    display: grid;
    place-items: center;
    border: 2px dashed var(--accent);
    border-radius: 16px;
    background: color-mix(in srgb, var(--surface) 92%, transparent);
    font-size: 20px;
    pointer-events: none;
  }

  @media (width < 1000px) {
    .app {
      height: auto;
    }

    main,
    .split {
      display: block;
    }

    .dock {
      grid: auto-flow auto / minmax(0, 1fr);
      height: auto;
    }
  }
</style>
