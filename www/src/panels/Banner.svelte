<script lang="ts">
  import X from '@lucide/svelte/icons/x';
  import IconButton from '../forms/IconButton.svelte';
  import { getWorkspace } from '../state/context.ts';
  import { t } from '../text/language.ts';
  import Prose from './Prose.svelte';

  const MAX_DETAILS = 5;

  const workspace = getWorkspace();
</script>

<div class="banner">
  <h2 class={{ unseen: workspace.simulation && workspace.work.example }}>{workspace.guide.title}</h2>
  <p><Prose text={workspace.guide.watch} /></p>
</div>

{#if workspace.isLost}
  <div class="notice failed" role="alert">
    <p class="grow">{t().lost}</p>
    <button type="button" class="button" onclick={() => workspace.restart()}>{t().reconnect}</button>
  </div>
{/if}

{#if workspace.notice}
  {const { text, details, isError } = $derived(workspace.notice)}
  <div class={['notice', { failed: isError }]} role={isError ? 'alert' : 'status'}>
    <div class="grow">
      <p>{text}</p>
      <ul class="hint">
        {#each details.slice(0, MAX_DETAILS) as detail}
          <li>{detail}</li>
        {/each}
        {#if details.length > MAX_DETAILS}
          <li>{t().more(details.length - MAX_DETAILS)}</li>
        {/if}
      </ul>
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
    padding: 8px 8px 8px 12px;
    border: 1px solid var(--tone);
    border-radius: 10px;
    background: color-mix(in srgb, var(--tone) 6%, var(--surface));
    overflow-wrap: anywhere;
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
