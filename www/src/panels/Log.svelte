<script lang="ts">
  import type { Entry } from '../state/journal.ts';
  import type { View } from '../state/view.svelte.ts';
  import { EVENT_TYPES } from '../text/en.ts';
  import { clockTime } from '../text/format.ts';
  import { t } from '../text/language.ts';
  import { isTrouble, placeOf, wordFor } from './describe.ts';

  const ROWS = 50;

  const { view }: { view: View } = $props();
  let filter = $state('');
  let type = $state('');
  /** While the mouse or the focus is on the list it holds still, so that a row can be chosen. */
  let [isPointedAt, hasFocus] = $state([false, false]);
  let shown: Entry[] = [];

  function isWanted(entry: Entry): boolean {
    if (type && entry.type !== type) return false;
    const { routingKey, body } = entry.message;
    return (
      !filter ||
      `#${entry.id} ${wordFor(entry)} ${routingKey} ${placeOf(entry, view.whole)} ${body}`
        .toLowerCase()
        .includes(filter.toLowerCase())
    );
  }

  const entries = $derived.by(() => {
    void [view.snapshot, filter, type];
    if (!(view.isPlaying && (isPointedAt || hasFocus))) shown = view.journal.latest(ROWS, isWanted);
    return shown;
  });
</script>

<section class="log" aria-labelledby="log-title">
  <div class="row head">
    <h2 id="log-title" class="grow">{t().log}</h2>
    <select aria-label={t().eventType} bind:value={type}>
      <option value="">{t().allEvents}</option>
      {#each EVENT_TYPES as each (each)}
        <option value={each}>{t().events[each]}</option>
      {/each}
    </select>
    <input type="search" aria-label={t().filter} placeholder={t().filter} bind:value={filter}>
  </div>
  <ol
    onpointerenter={() => (isPointedAt = true)}
    onpointerleave={() => (isPointedAt = false)}
    onfocusin={({ target }) => (hasFocus = (target as Element).matches(':focus-visible'))}
    onfocusout={() => (hasFocus = false)}
  >
    {#each entries as entry (entry.serial)}
      <li>
        <button
          type="button"
          class="item"
          onclick={() => (view.selection = { type: 'message', id: entry.id, message: entry.message })}
        >
          <span class="time">{clockTime(entry.time - view.source.start, 2)}</span>
          <span class="swatch" style:background={view.journal.colourOf(entry.message)}></span>
          <span class="id">#{entry.id}</span>
          <b class={{ trouble: isTrouble(entry) }}>{wordFor(entry)}</b>
          <span class="clip grow">{placeOf(entry, view.whole)}</span>
          <span class="key clip">{entry.message.routingKey}</span>
        </button>
      </li>
    {:else}
      <li class="hint item">{t().noEvents}</li>
    {/each}
  </ol>
</section>

<style>
  .log {
    display: grid;
    grid-template: auto minmax(0, 1fr) / minmax(0, 1fr);
    border-left: 1px solid var(--line);
  }

  .head {
    padding: 7px 12px 4px 14px;

    input,
    select {
      width: 130px;
      min-height: 28px;
      padding-block: 2px;
      border-color: var(--line);
      font-size: 12.5px;
    }
  }

  ol {
    padding: 0 8px;
    overflow-y: auto;
    overflow-anchor: none;
    contain: strict;
  }

  li {
    content-visibility: auto;
    contain-intrinsic-height: 26px;
  }

  .time,
  .id,
  .key {
    color: var(--muted);
    font: 11.5px var(--mono);
  }

  .id {
    min-width: 4ch;
  }

  .key {
    max-width: 25%;
  }

  b {
    flex: none;
    width: 84px;
    font-weight: 600;
    white-space: nowrap;
  }

  .trouble {
    color: var(--danger);
  }

  @media (width < 1000px) {
    .log {
      height: 280px;
      border-top: 1px solid var(--line);
      border-left: 0;
    }
  }

  @media (width < 700px) {
    .key {
      display: none;
    }
  }
</style>
