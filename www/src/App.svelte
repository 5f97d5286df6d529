<script lang="ts">
  import { SvelteFlowProvider } from '@xyflow/svelte';
  import { onMount } from 'svelte';
  import Graph from './graph/Graph.svelte';
  import Banner from './panels/Banner.svelte';
  import Charts from './panels/Charts.svelte';
  import Header from './panels/Header.svelte';
  import Log from './panels/Log.svelte';
  import Sidebar from './panels/Sidebar.svelte';
  import Toolbar from './panels/Toolbar.svelte';
  import Transport from './panels/Transport.svelte';
  import { theme } from './preferences/theme.ts';
  import { setWorkspace } from './state/context.ts';
  import { Workspace } from './state/workspace.svelte.ts';
  import { language, t } from './text/language.ts';

  const workspace = setWorkspace(new Workspace());
  let isDropping = $state(false);

  onMount(() => void workspace.openLink());

  $effect.pre(() => {
    document.documentElement.dataset.theme = theme.current;
    document.documentElement.lang = language.current;
    document.title = t().title;
  });

  function onkeydown(event: KeyboardEvent) {
    if ((event.target as Element).closest('input, textarea, select, dialog')) return;
    const key = (event.ctrlKey || event.metaKey ? 'mod+' : '') + event.key.toLowerCase();
    if (key === 'escape') workspace.view.selection = undefined;
    else if (key === 'delete' || key === 'backspace') workspace.remove?.();
    else if (key === 'mod+z' && workspace.simulation) workspace[event.shiftKey ? 'redo' : 'undo']();
    else if (key === ' ' && event.target === document.body && workspace.view.source.clock) workspace.view.toggle();
    else return;
    event.preventDefault();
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

<svelte:window
  {onkeydown}
  {ondragover}
  {ondrop}
  ondragleave={() => (isDropping = false)}
  onhashchange={() => workspace.openLink()}
/>

<div class="app">
  <Header />
  <main>
    <div class="stage">
      <Banner />
      <Toolbar />
      {#key workspace.view}
        <SvelteFlowProvider>
          <Graph view={workspace.view} />
        </SvelteFlowProvider>
      {/key}
      <Transport />
    </div>
    {#key workspace.view}
      <Sidebar view={workspace.view} />
      <div class="dock">
        <Charts view={workspace.view} />
        <Log view={workspace.view} />
      </div>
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
    grid-template: "stage side" minmax(0, 1fr) "dock side" clamp(150px, 22vh, 230px) / minmax(0, 1fr) 330px;
  }

  .stage {
    display: flex;
    flex-direction: column;
    grid-area: stage;
    background: var(--page);
  }

  .dock {
    display: grid;
    grid-area: dock;
    grid-template: minmax(0, 1fr) / minmax(0, 1fr) minmax(0, 1fr);
    border-top: 1px solid var(--line);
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
    .dock {
      display: block;
    }
  }
</style>
