<!-- The place in a recording, with a mark where each fault struck. -->
<script lang="ts">
  import type { SourceEvent } from '../sources/source.ts';
  import type { View } from '../state/view.svelte.ts';
  import { count } from '../text/format.ts';
  import { t } from '../text/language.ts';

  const { view, timeline }: { view: View; timeline: SourceEvent[] } = $props();
  const played = $derived(view.snapshot.played ?? 0);
  const marks = $derived(
    timeline.flatMap(({ type }, index) => (type === 'fault' ? [(index + 1) / timeline.length] : [])),
  );
</script>

<span class="seeker">
  <input
    type="range"
    aria-label={t().progress}
    min="0"
    max={timeline.length}
    value={played}
    oninput={(event) => view.seek(event.currentTarget.valueAsNumber)}
  >
  {#each marks as part}
    <i style:left="calc(7px + (100% - 16px) * {part})"></i>
  {/each}
</span>
<span class="place">{count(played)} / {count(timeline.length)}</span>

<style>
  .seeker {
    position: relative;
    display: grid;
    flex: 1;
    min-width: 120px;
  }

  input {
    width: 100%;
    height: var(--target);
    margin: 0;
  }

  i {
    position: absolute;
    top: calc(50% - 15px);
    width: 3px;
    height: 8px;
    border-radius: 1px;
    background: var(--danger);
    pointer-events: none;
  }

  .place {
    min-width: 13ch;
    color: var(--muted);
    font-family: var(--mono);
    font-size: 12px;
  }
</style>
