<!-- A passing word about what the user has just done. It lies over the graph, so that nothing moves to make room. -->
<script lang="ts">
  import Prose from '../forms/Prose.svelte';
  import { getWorkspace } from '../state/context.ts';

  const SHOWN_FOR = 8000;

  const workspace = getWorkspace();

  $effect(() => {
    if (!workspace.remark) return;
    const timer = setTimeout(() => (workspace.remark = undefined), SHOWN_FOR);
    return () => clearTimeout(timer);
  });
</script>

<div class="remark" aria-live="polite">
  {#if workspace.remark}
    <p><Prose text={workspace.remark.text()} /></p>
  {/if}
</div>

<style>
  .remark {
    position: absolute;
    inset: 10px 12px auto;
    z-index: 7;
    display: grid;
    justify-content: center;
    pointer-events: none;
  }

  p {
    max-width: 560px;
    padding: 7px 12px;
    border: 1px solid var(--queue);
    border-radius: 10px;
    background: var(--surface);
    box-shadow: var(--shadow);
    font-size: 13px;
  }
</style>
