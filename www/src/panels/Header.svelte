<script lang="ts">
  import Download from '@lucide/svelte/icons/download';
  import FolderOpen from '@lucide/svelte/icons/folder-open';
  import Library from '@lucide/svelte/icons/library';
  import Link from '@lucide/svelte/icons/link';
  import Moon from '@lucide/svelte/icons/moon';
  import Radio from '@lucide/svelte/icons/radio';
  import Sun from '@lucide/svelte/icons/sun';
  import IconButton from '../forms/IconButton.svelte';
  import logo from '../logo.svg';
  import { theme } from '../preferences/theme.ts';
  import { isServedByBroker } from '../sources/live.ts';
  import { getWorkspace } from '../state/context.ts';
  import { language, t } from '../text/language.ts';
  import DesignsDialog from './DesignsDialog.svelte';
  import Examples from './Examples.svelte';
  import ExportDialog from './ExportDialog.svelte';
  import LoginDialog from './LoginDialog.svelte';
  import ShareDialog from './ShareDialog.svelte';

  const workspace = getWorkspace();
  const isDark = $derived(theme.current === 'dark');
  const otherLanguage = $derived(language.current === 'en' ? 'zh-Hans' : 'en');
  const saved = $derived(workspace.simulation && workspace.work.saved ? workspace.work.name : undefined);
  let Dialog = $state.raw<typeof ExportDialog>();
  let picker: HTMLInputElement;

  async function open() {
    const file = picker.files?.[0];
    if (file) await workspace.openFile(file);
    picker.value = '';
  }
</script>

<header>
  <div class="top row">
    <img src={logo} alt="" width="28" height="28">
    <h1>Leveret</h1>
    <p class="tagline clip">{saved === undefined ? t().tagline : t().designs.savedAs(saved)}</p>
    <span class="grow"></span>
    <!-- With no answer, as when offline, there is no broker to offer. -->
    {#await isServedByBroker().catch(() => false) then isServed}
      {#if isServed && workspace.view.source.kind !== 'live'}
        <IconButton
          icon={Radio}
          label={t().attach}
          isWorded
          class="button primary"
          onclick={() => (Dialog = LoginDialog)}
        />
      {/if}
    {/await}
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
    <button type="button" class="button quiet" lang={otherLanguage} onclick={() => (language.current = otherLanguage)}>
      {t().otherLanguage}
    </button>
    <IconButton
      icon={isDark ? Sun : Moon}
      label={t().darkTheme}
      aria-pressed={isDark}
      onclick={() => (theme.current = isDark ? 'light' : 'dark')}
    />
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

  /* With one more button, a phone has room for the logo alone. */
  @media (width < 440px) {
    .top:has(:global(.primary)) h1 {
      position: absolute;
      clip-path: inset(50%);
    }
  }
</style>
