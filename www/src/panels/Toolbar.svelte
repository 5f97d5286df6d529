<script lang="ts">
  import ArrowLeft from '@lucide/svelte/icons/arrow-left';
  import Redo from '@lucide/svelte/icons/redo-2';
  import Undo from '@lucide/svelte/icons/undo-2';
  import Wand from '@lucide/svelte/icons/wand-sparkles';
  import { KINDS } from '../design/kinds.ts';
  import IconButton from '../forms/IconButton.svelte';
  import Icon from '../graph/Icon.svelte';
  import { getWorkspace } from '../state/context.ts';
  import { t } from '../text/language.ts';

  /** On a phone, a graph this small needs no search box. */
  const FEW_NODES = 12;

  const workspace = getWorkspace();
  const view = $derived(workspace.view);
  // The design is read so that an undo which changes the vhosts is seen.
  const vhosts = $derived(workspace.simulation ? workspace.work.design.vhosts : view.source.vhosts);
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
  <span class={['row find', { needless: view.whole.nodes.size <= FEW_NODES && vhosts.length === 1 && !view.query }]}>
    {#if vhosts.length > 1}
      <select
        aria-label={t().vhost}
        title={t().vhost}
        value={view.source.vhost}
        onchange={(event) => workspace.restart(event.currentTarget.value)}
      >
        {#each vhosts as vhost}
          <option value={vhost}>{vhost}</option>
        {/each}
      </select>
    {/if}
    <input type="search" aria-label={t().search} placeholder={t().search} bind:value={view.query}>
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

  .find {
    margin-left: auto;
    font-size: 13px;

    > * {
      width: 150px;
      border-color: var(--line);
    }
  }

  @media (width < 700px) {
    .toolbar {
      padding-left: 12px;
    }

    .word,
    .needless {
      display: none;
    }

    .history {
      margin-left: auto;
    }

    .find {
      width: 100%;

      > * {
        flex: 1;
      }
    }
  }
</style>
