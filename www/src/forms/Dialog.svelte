<!-- A modal dialog, open for as long as it is in the page. -->
<script lang="ts">
  import X from '@lucide/svelte/icons/x';
  import type { Snippet } from 'svelte';
  import { t } from '../text/language.ts';
  import IconButton from './IconButton.svelte';

  const { title, width, onclose, children }: { title: string; width: number; onclose: () => void; children: Snippet } =
    $props();
  let dialog: HTMLDialogElement;

  $effect(() => dialog.showModal());
</script>

<dialog bind:this={dialog} aria-label={title} style:width="{width}px" {onclose}>
  <div class="stack">
    <div class="row">
      <h2 class="grow">{title}</h2>
      <IconButton icon={X} label={t().close} onclick={() => dialog.close()} />
    </div>
    {@render children()}
  </div>
</dialog>

<style>
  dialog {
    max-width: calc(100vw - 24px);
    padding: 14px 18px 18px;
    border: 1px solid var(--line);
    border-radius: 14px;
    background: var(--surface);
    box-shadow: var(--shadow);
    color: inherit;

    &::backdrop {
      background: #0007;
    }
  }

  h2 {
    font-size: 16px;
  }
</style>
