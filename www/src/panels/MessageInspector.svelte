<script lang="ts">
  import { isTable } from '../design/schema.ts';
  import type { MessageData } from '../sources/source.ts';
  import type { Entry } from '../state/journal.ts';
  import type { View } from '../state/view.svelte.ts';
  import { clockTime, nameOf } from '../text/format.ts';
  import { t } from '../text/language.ts';
  import { isTrouble, placeOf, wordFor } from './describe.ts';
  import Facts from './Facts.svelte';
  import Inspector from './Inspector.svelte';

  const MAX_BODY = 5000;
  const MAX_STORY = 100;

  const { view, id, message }: { view: View; id: number | undefined; message: MessageData } = $props();
  const { headers, ...properties } = $derived(message.properties);
  /** Kept here too, so that the start of the story stays when the journal forgets it. */
  let known: Entry[] = [];

  const story = $derived.by(() => {
    void view.snapshot;
    const later =
      id === undefined ? [] : view.journal.storyOf(id).filter(({ serial }) => serial > (known.at(-1)?.serial ?? -1));
    known = [...known, ...later].slice(-MAX_STORY);
    return known;
  });
</script>

<Inspector title={id === undefined ? t().message : `${t().message} #${id}`}>
  {#snippet sign()}
    <span class="swatch" style:background={view.journal.colourOf(message)}></span>
  {/snippet}
  <pre>{message.body.slice(0, MAX_BODY) || ' '}</pre>
  {#if message.truncated || message.body.length > MAX_BODY}
    <p class="hint">{t().truncated}</p>
  {/if}
  <Facts
    facts={[
      [t().kinds.exchange, nameOf(message.exchange)],
      [t().fields.routingKey, message.routingKey || '""'],
      [t().fields.body, message.encoding],
      ...Object.entries(properties),
    ]}
  />
  <h3>{t().story}</h3>
  <ol aria-label={t().story}>
    {#each story as entry (entry.serial)}
      <li class={{ trouble: isTrouble(entry) }}>
        <p class="grow"><b>{wordFor(entry)}</b> {placeOf(entry, view.whole)}</p>
        <span class="hint">{clockTime(entry.time - view.source.start, 3)}</span>
      </li>
    {/each}
  </ol>
  {#if story.length === 0}
    <p class="hint">{t().noStory}</p>
  {/if}
  {#if isTable(headers) && Object.keys(headers).length > 0}
    <h3>{t().fields.headers}</h3>
    <pre>{JSON.stringify(headers, null, 2)}</pre>
  {/if}
</Inspector>

<style>
  li {
    --tone: var(--consumer);
    position: relative;
    display: flex;
    gap: 8px;
    margin-left: 4px;
    padding: 0 0 7px 13px;
    border-left: 1px solid var(--line-strong);
    font-size: 12.5px;
    overflow-wrap: anywhere;

    &:last-child {
      border-color: transparent;
    }

    &::before {
      position: absolute;
      top: 4px;
      left: -5px;
      width: 9px;
      height: 9px;
      border-radius: 50%;
      background: var(--tone);
      content: "";
    }
  }

  .trouble {
    --tone: var(--danger);
  }
</style>
