<script lang="ts">
  import CircleCheck from '@lucide/svelte/icons/circle-check';
  import { onDestroy } from 'svelte';
  import Prose from '../../forms/Prose.svelte';
  import { notice } from '../notice.svelte.ts';

  const SHOWN_FOR = 8000;

  const clear = () => (notice.words = undefined);

  onDestroy(clear);
  $effect(() => {
    if (!notice.words) return;
    const timer = setTimeout(clear, SHOWN_FOR);
    return () => clearTimeout(timer);
  });
</script>

<div class="notice" aria-live="polite">
  {#if notice.words}
    <p class="row">
      <CircleCheck size={16} color="var(--consumer)" aria-hidden="true" /><span><Prose text={notice.words()} /></span>
    </p>
  {/if}
</div>

<style>
  .notice {
    position: fixed;
    inset: auto 12px 20px;
    z-index: 30;
    display: grid;
    justify-content: center;
    pointer-events: none;
  }

  p {
    gap: 8px;
    max-width: 640px;
    padding: 10px 16px;
    border: 1px solid var(--consumer);
    border-radius: 10px;
    background: var(--surface);
    box-shadow: var(--shadow);
  }
</style>
