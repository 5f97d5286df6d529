<script lang="ts">
  import X from '@lucide/svelte/icons/x';
  import Failure from '../forms/Failure.svelte';
  import IconButton from '../forms/IconButton.svelte';
  import Prose from '../forms/Prose.svelte';
  import { getWorkspace } from '../state/context.ts';
  import { t } from '../text/language.ts';

  const MAX_CAVEATS = 100;

  const workspace = getWorkspace();
</script>

<div class="banner">
  <h2 class={{ unseen: workspace.simulation }}>{workspace.guide.title}</h2>
  <p><Prose text={workspace.guide.watch} /></p>
</div>

{#if workspace.notice}
  {const { text, error, caveats } = $derived(workspace.notice)}
  <div class={['notice', { failed: error }]} role={error ? 'alert' : 'status'}>
    <div class="grow">
      {#if caveats}
        <details>
          <summary>{text()}</summary>
          <ul class="hint">
            {#each caveats.slice(0, MAX_CAVEATS) as caveat}
              <li><Prose text={t().caveats.describe(caveat)} /></li>
            {/each}
            {#if caveats.length > MAX_CAVEATS}
              <li>{t().more(caveats.length - MAX_CAVEATS)}</li>
            {/if}
          </ul>
        </details>
      {:else}
        <p>{text()}</p>
      {/if}
      {#if error}
        <Failure {error} />
      {/if}
    </div>
    <IconButton icon={X} label={t().close} onclick={() => (workspace.notice = undefined)} />
  </div>
{/if}

<style>
  .banner {
    padding: 12px 16px;
    border-bottom: 1px solid var(--line);
    background: var(--surface);
    font-size: 14.5px;
  }

  h2 {
    color: var(--accent);
  }

  .notice {
    --tone: var(--queue);
    display: flex;
    gap: 8px;
    align-items: center;
    margin: 10px 12px 0;
    padding: 4px 4px 4px 12px;
    border: 1px solid var(--tone);
    border-radius: 10px;
    background: color-mix(in srgb, var(--tone) 6%, var(--surface));
    overflow-wrap: anywhere;
  }

  summary {
    color: inherit;
  }

  ul {
    max-height: 20vh;
    overflow-y: auto;
  }

  .failed {
    --tone: var(--danger);
  }

  @media (width < 700px) {
    .banner {
      padding: 10px 12px;
      font-size: 13px;
    }
  }
</style>
