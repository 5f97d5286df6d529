<script lang="ts">
  import Download from '@lucide/svelte/icons/download';
  import FolderOpen from '@lucide/svelte/icons/folder-open';
  import Gauge from '@lucide/svelte/icons/gauge';
  import Library from '@lucide/svelte/icons/library';
  import Link from '@lucide/svelte/icons/link';
  import IconButton from '../forms/IconButton.svelte';
  import logo from '../logo.svg';
  import { getWorkspace } from '../state/context.ts';
  import { t } from '../text/language.ts';
  import DesignsDialog from './DesignsDialog.svelte';
  import Examples from './Examples.svelte';
  import ExportDialog from './ExportDialog.svelte';
  import ShareDialog from './ShareDialog.svelte';
  import Switches from './Switches.svelte';

  const { consoleHref }: { consoleHref?: string } = $props();
  const workspace = getWorkspace();
  const saved = $derived(workspace.simulation && workspace.work.saved ? workspace.work.name : undefined);
  const tagline = $derived(consoleHref === undefined ? t().tagline : '');
  let Dialog = $state.raw<typeof ExportDialog>();
  let picker: HTMLInputElement;

  async function open() {
    const file = picker.files?.[0];
    if (file) await workspace.openFile(file);
    picker.value = '';
  }
</script>

<header>
  {#if consoleHref !== undefined}
    <p class="aside row">
      <span class="grow">{t().simulated}</span>
      <a class="button" href={consoleHref}><Gauge size={15} aria-hidden="true" />{t().toConsole}</a>
    </p>
  {/if}
  <div class="top row">
    <img src={logo} alt="" width="28" height="28">
    <h1>Leveret</h1>
    <p class="tagline clip">{saved === undefined ? tagline : t().designs.savedAs(saved)}</p>
    <span class="grow"></span>
    <input bind:this={picker} type="file" accept=".json,application/json" hidden onchange={open}>
    <IconButton icon={FolderOpen} label={t().open} title={t().openHint} isWorded onclick={() => picker.click()} />
    <IconButton
      icon={Download}
      label={t().export}
      isWorded
      disabled={!workspace.simulation}
      onclick={() => (Dialog = ExportDialog)}
    />
    <IconButton
      icon={Link}
      label={t().share}
      isWorded
      disabled={!workspace.simulation}
      onclick={() => (Dialog = ShareDialog)}
    />
    <Switches />
  </div>
  <div class="row second">
    <Examples />
    <button type="button" class="button quiet" onclick={() => (Dialog = DesignsDialog)}>
      <Library size={16} aria-hidden="true" />{t().designs.title}
    </button>
  </div>
  {#if Dialog}
    <Dialog onclose={() => (Dialog = undefined)} />
  {/if}
</header>

<style>
  header {
    padding: 0 16px;
    border-bottom: 1px solid var(--line);
  }

  .aside {
    margin: 0 -16px;
    padding: 4px 16px;
    background: color-mix(in srgb, var(--accent) 12%, var(--surface));
    font-size: 13px;
    font-weight: 600;
  }

  .top {
    height: 48px;
  }

  h1 {
    margin: 0 8px 0 3px;
    font-size: 18px;
    letter-spacing: -0.02em;
  }

  .tagline {
    color: var(--muted);
    font-size: 13px;
  }

  @media (width < 1000px) {
    header {
      padding: 0 12px;
    }

    .aside {
      margin: 0 -12px;
    }

    .top {
      gap: 0;
    }

    .second {
      padding-bottom: 8px;
    }

    h1 {
      margin: 0 0 0 6px;
    }

    .tagline {
      display: none;
    }
  }
</style>
