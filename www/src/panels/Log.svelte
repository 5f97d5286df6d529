<script lang="ts">
  import Name from '../forms/Name.svelte';
  import { isOfMessage, isTrouble } from '../sources/source.ts';
  import type { Entry } from '../state/journal.ts';
  import type { View } from '../state/view.svelte.ts';
  import { EVENT_TYPES } from '../text/en.ts';
  import { clockTime } from '../text/format.ts';
  import { t } from '../text/language.ts';
  import { placeOf, wordFor } from './describe.ts';
  import More from './More.svelte';

  const PAGE = 50;

  const { view }: { view: View } = $props();
  const types = $derived([...EVENT_TYPES, view.source.recording ? ('fault' as const) : ('gone' as const)]);
  let filter = $state('');
  let type = $state('');
  /** While the mouse or the focus is on the list, no new rows come in, so that one can be chosen. */
  let [isPointedAt, hasFocus] = $state([false, false]);

  function isWanted(entry: Entry): boolean {
    if (type && entry.type !== type) return false;
    if (!filter) return true;
    const wanted = filter.trim().toLowerCase();
    if (/^#\d+$/.test(wanted)) return 'id' in entry && `#${entry.id}` === wanted;
    const { routingKey = '', body = '' } = isOfMessage(entry) ? entry.message : {};
    return `${wordFor(entry)} ${routingKey} ${placeOf(entry, view.topology)} ${body}`.toLowerCase().includes(wanted);
  }

  const question = $derived(JSON.stringify([filter, type]));
  let limit = $derived.by(() => {
    void question;
    return PAGE;
  });
  /** A recording is searched from end to end, whatever has been played. */
  const found = $derived(view.source.recording && (filter || type) ? view.journal.entries.filter(isWanted) : undefined);

  let held = { question: '', entries: [] as Entry[] };
  const entries = $derived.by(() => {
    if (found) return found.slice(0, limit);
    const { played } = view.snapshot;
    const isHeld = view.isPlaying && (isPointedAt || hasFocus) && held.question === question;
    if (!isHeld) held = { question, entries: view.journal.latest(PAGE, isWanted, played) };
    return held.entries;
  });

  function open(entry: Entry) {
    if (found) view.seek(entry.serial + 1);
    if (isOfMessage(entry)) view.selection = { type: 'message', id: entry.id, message: entry.message };
  }
</script>

<section class="log" aria-labelledby="log-title" tabindex="-1">
  <div class="row head">
    <h2 id="log-title">{t().log}</h2>
    <span class="hint grow" aria-live="polite">{found && t().foundInRun(found.length)}</span>
    <select aria-label={t().eventType} bind:value={type}>
      <option value="">{t().allEvents}</option>
      {#each types as each (each)}
        <option value={each}>{t().events[each]}</option>
      {/each}
    </select>
    <input type="search" aria-label={t().filter} placeholder={t().filter} bind:value={filter}>
  </div>
  <ol
    onpointerenter={({ pointerType }) => (isPointedAt = pointerType === 'mouse')}
    onpointerleave={() => (isPointedAt = false)}
    onfocusin={({ target }) => (hasFocus = (target as Element).matches(':focus-visible'))}
    onfocusout={() => (hasFocus = false)}
  >
    {#each entries as entry (entry.serial)}
      {const message = $derived(isOfMessage(entry) ? entry.message : undefined)}
      <li>
        <button
          type="button"
          class="item"
          aria-current={found && entry.serial + 1 === view.snapshot.played}
          onclick={() => open(entry)}
        >
          <span class="time">{clockTime(entry.time - view.source.start, 2)}</span>
          <span class="swatch" style:background={message && view.journal.colourOf(message)}></span>
          <span class="id">{'id' in entry && entry.id !== undefined ? `#${entry.id}` : ''}</span>
          <b class={{ trouble: isTrouble(entry) }}>{wordFor(entry)}</b>
          <span class="what grow">
            <Name text={placeOf(entry, view.topology)} />
            <span class="key whole">{message?.routingKey}</span>
          </span>
        </button>
      </li>
    {:else}
      <li class="hint item">{t().noEvents}</li>
    {/each}
    {#if found && found.length > limit}
      <li><More count={found.length - limit} onclick={() => (limit += PAGE)} /></li>
    {/if}
  </ol>
</section>

<style>
  .log {
    display: grid;
    grid-template: auto minmax(0, 1fr) / minmax(0, 1fr);
    outline: 0;
  }

  .head {
    padding: 7px 12px 4px 14px;

    input,
    select {
      width: 130px;
      min-height: var(--small-target);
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
    contain-intrinsic-height: auto var(--small-target);
  }

  .time,
  .id,
  .key {
    color: var(--muted);
    font: 11.5px var(--mono);
  }

  .id {
    flex: none;
    min-width: 4ch;
  }

  .what {
    display: flex;
    flex-wrap: wrap;
    gap: 0 8px;
    align-items: baseline;
    justify-content: space-between;
  }

  b {
    flex: none;
    min-width: 84px;
    font-weight: 600;
    white-space: nowrap;
  }

  .trouble {
    color: var(--danger);
  }

  @media (width < 1000px) {
    .log {
      height: 320px;
    }
  }
</style>
