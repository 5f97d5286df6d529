<script lang="ts">
  import ArrowLeft from '@lucide/svelte/icons/arrow-left';
  import List from '@lucide/svelte/icons/list';
  import Redo from '@lucide/svelte/icons/redo-2';
  import TriangleAlert from '@lucide/svelte/icons/triangle-alert';
  import Undo from '@lucide/svelte/icons/undo-2';
  import Wand from '@lucide/svelte/icons/wand-sparkles';
  import { KINDS } from '../design/kinds.ts';
  import IconButton from '../forms/IconButton.svelte';
  import Menu from '../forms/Menu.svelte';
  import Icon from '../graph/Icon.svelte';
  import { getWorkspace } from '../state/context.ts';
  import { t } from '../text/language.ts';
  import { distinct } from '../text/names.ts';

  const workspace = getWorkspace();
  const view = $derived(workspace.view);
  // The design is read so that an undo which changes the vhosts is seen.
  const vhosts = $derived(workspace.simulation ? workspace.work.design.vhosts : view.source.vhosts);

  function toggle(pane: 'list' | 'problems') {
    view.pane = view.pane === pane ? undefined : pane;
  }
</script>

<div class="toolbar row">
  {#if workspace.simulation}
    {#each KINDS as kind (kind)}
      {const label = $derived(t().add(t().kinds[kind]))}
      <button
        type="button"
        class="button"
        aria-label={label}
        title={label}
        onclick={() => workspace.attempt(() => workspace.add(kind))}
      >
        <span class="plus" aria-hidden="true">+</span><Icon {kind} /><span class="word">{t().kinds[kind]}</span>
      </button>
    {/each}
    <span class="row history">
      <IconButton icon={Undo} label={t().undo} disabled={!workspace.canUndo} onclick={() => workspace.undo()} />
      <IconButton icon={Redo} label={t().redo} disabled={!workspace.canRedo} onclick={() => workspace.redo()} />
      {#if workspace.parts.all('pins').length > 0}
        <IconButton icon={Wand} label={t().tidy} onclick={() => workspace.edit((editor) => editor.pin([]))} />
      {/if}
    </span>
  {:else}
    <button type="button" class="button" onclick={() => workspace.simulate()}>
      <ArrowLeft size={15} aria-hidden="true" />{t().backToDesign}
    </button>
  {/if}
  <span class="row panes">
    <IconButton
      icon={List}
      label={t().list}
      isWorded
      class="button quiet toggle"
      aria-pressed={view.pane === 'list'}
      onclick={() => toggle('list')}
    />
    <button
      type="button"
      class="button quiet toggle"
      title={t().problems.title}
      aria-pressed={view.pane === 'problems'}
      data-level={view.problems[0]?.level}
      onclick={() => toggle('problems')}
    >
      <TriangleAlert size={16} color="var(--tone, currentColor)" aria-hidden="true" />
      <span class="word">{t().problems.title}</span>
      <span class="tally">{view.problems.length}</span>
    </button>
  </span>
  <span class="row find">
    {#if vhosts.length > 1}
      <Menu
        aria-label={t().vhost}
        title={t().vhost}
        value={view.source.vhost}
        options={vhosts.map((vhost) => [vhost, distinct(vhost)])}
        onchoose={(vhost) => workspace.restart(vhost)}
      />
    {/if}
    <input
      type="search"
      aria-label={t().search}
      placeholder={t().search}
      bind:value={view.query}
      oninput={() => (view.isAsking = false)}
    >
  </span>
</div>

<style>
  .toolbar {
    flex-wrap: wrap;
    padding: 8px 12px 8px 16px;
    border-bottom: 1px solid var(--line);
  }

  .plus {
    margin-right: -2px;
    color: var(--muted);
  }

  .history {
    gap: 0;
  }

  .panes {
    gap: 2px;
    margin-left: auto;
  }

  .tally {
    min-width: 1ch;
    color: var(--tone, var(--muted));
    font-variant-numeric: tabular-nums;
  }

  .find {
    font-size: 13px;

    input {
      width: clamp(90px, 9vw, 180px);
    }
  }

  @media (1000px <= width < 1280px) {
    .word {
      position: absolute;
      clip-path: inset(50%);
    }
  }

  @media (width < 700px) {
    .toolbar {
      gap: 4px;
      padding: 6px 12px;
    }

    .word {
      position: absolute;
      clip-path: inset(50%);
    }

    .history {
      margin-left: auto;
    }

    .panes {
      margin-left: 0;
    }

    .find {
      flex: 1 1 200px;

      input {
        flex: 1;
      }
    }
  }
</style>
