<!-- A passing word about what the user has just done. It lies over the page, so that nothing moves to make room. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import Prose from './Prose.svelte';

  interface Props {
    /** Asked for when they are shown, so that they follow the language. */
    words: (() => string) | undefined;
    onexpire: () => void;
    /** A `remark` is at the top of the graph, and a `notice` at the foot of the window. */
    kind: 'remark' | 'notice';
    icon?: Snippet;
  }

  const SHOWN_FOR = 8000;

  const { words, onexpire, kind, icon }: Props = $props();

  $effect(() => {
    if (!words) return;
    const timer = setTimeout(onexpire, SHOWN_FOR);
    return () => clearTimeout(timer);
  });
</script>

<div class={kind} aria-live="polite">
  {#if words}
    <p class="row">
      {@render icon?.()}<span><Prose text={words()} /></span>
    </p>
  {/if}
</div>

<style>
  div {
    display: grid;
    justify-content: center;
    pointer-events: none;
  }

  .remark {
    --tone: var(--queue);

    position: absolute;
    inset: 10px 12px auto;
    z-index: 7;
    font-size: 13px;
  }

  .notice {
    --tone: var(--consumer);

    position: fixed;
    inset: auto 12px 20px;
    z-index: 30;
  }

  p {
    gap: 8px;
    max-width: 45em;
    padding: 0.6em 1em;
    border: 1px solid var(--tone);
    border-radius: 10px;
    background: var(--surface);
    box-shadow: var(--shadow);
  }
</style>
