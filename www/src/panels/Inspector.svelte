<!-- The frame of what is selected. On a narrow screen it is a sheet over the foot of the page. -->
<script lang="ts">
  import Trash from '@lucide/svelte/icons/trash-2';
  import X from '@lucide/svelte/icons/x';
  import { onMount, type Snippet } from 'svelte';
  import IconButton from '../forms/IconButton.svelte';
  import { getWorkspace } from '../state/context.ts';
  import { t } from '../text/language.ts';

  const { title, sign, children }: { title: string; sign?: Snippet; children: Snippet } = $props();
  const workspace = getWorkspace();
  let frame: HTMLElement;

  // The keyboard comes here with the selection, and goes back when it ends.
  onMount(() => {
    const opener = document.activeElement as HTMLElement | null;
    frame.parentElement?.scrollTo(0, 0);
    frame.focus({ preventScroll: true });
    return () => {
      if (!workspace.view.selection) opener?.focus({ preventScroll: true });
    };
  });
</script>

<section class="inspector stack" aria-label={title} tabindex="-1" bind:this={frame}>
  <div class="row">
    {@render sign?.()}
    <h2 class="grow clip">{title}</h2>
    {#if workspace.remove}
      <IconButton icon={Trash} label={t().delete} onclick={workspace.remove} />
    {/if}
    <IconButton icon={X} label={t().close} onclick={() => (workspace.view.selection = undefined)} />
  </div>
  {@render children()}
</section>

<style>
  .inspector {
    outline: 0;
  }

  .row {
    margin: -6px -6px -4px 0;
  }

  h2 {
    font-size: 15px;
  }

  @media (width < 1000px) {
    .inspector {
      position: fixed;
      inset: auto 0 0;
      z-index: 20;
      max-height: 48dvh;
      overflow-y: auto;
      border-radius: 16px 16px 0 0;
      background: var(--surface);
      box-shadow: 0 -4px 24px #0004;
    }
  }
</style>
