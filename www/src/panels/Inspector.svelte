<!-- The frame of what is selected. On a narrow screen it is a sheet over the foot of the page. -->
<script lang="ts">
  import Crosshair from '@lucide/svelte/icons/crosshair';
  import Trash from '@lucide/svelte/icons/trash-2';
  import X from '@lucide/svelte/icons/x';
  import { onMount, type Snippet } from 'svelte';
  import IconButton from '../forms/IconButton.svelte';
  import Name from '../forms/Name.svelte';
  import { getWorkspace } from '../state/context.ts';
  import { t } from '../text/language.ts';

  const { title, name, sign, children }: { title: string; name?: string; sign?: Snippet; children: Snippet } = $props();
  const workspace = getWorkspace();
  const selection = $derived(workspace.view.selection);
  /** It would take many lines beside the buttons. */
  const isLong = $derived((name?.length ?? 0) > 14);
  let frame: HTMLElement;

  // The keyboard comes here with the selection.
  onMount(() => {
    frame.parentElement?.scrollTo(0, 0);
    frame.focus({ preventScroll: true });
  });
</script>

<section class="inspector stack" aria-label={name ? `${title} ${name}` : title} tabindex="-1" bind:this={frame}>
  <div class="row">
    {@render sign?.()}
    <h2 class="grow whole">{name && !isLong ? `${title} ${name}` : title}</h2>
    {#if selection?.type === 'node'}
      <IconButton icon={Crosshair} label={t().focus} onclick={() => workspace.view.focusOn(selection.id)} />
    {/if}
    {#if workspace.remove}
      <IconButton icon={Trash} label={t().delete} onclick={workspace.remove} />
    {/if}
    <IconButton icon={X} label={t().close} onclick={() => (workspace.view.selection = undefined)} />
  </div>
  {#if name && isLong}
    <p class="name"><Name text={name} /></p>
  {/if}
  {@render children()}
</section>

<style>
  .inspector {
    outline: 0;
  }

  .row {
    gap: 0;
    margin: -6px -6px -4px 0;
  }

  .name {
    margin-top: -6px;
    font-weight: 650;
  }

  h2 {
    padding: 4px 0 4px 6px;
    font-size: 15px;
    line-height: 1.25;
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
