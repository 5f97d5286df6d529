<script lang="ts">
  import type { JsonObject } from 'leveret';
  import { isTable } from '../design/json.ts';
  import Name from '../forms/Name.svelte';
  import { isOfMessage, isTrouble, type MessageData } from '../sources/source.ts';
  import type { Entry } from '../state/journal.ts';
  import type { View } from '../state/view.svelte.ts';
  import { clockTime, readable } from '../text/format.ts';
  import { t } from '../text/language.ts';
  import { factsOf, placeOf, wordFor } from './describe.ts';
  import Facts from './Facts.svelte';
  import Inspector from './Inspector.svelte';
  import Reasons from './Reasons.svelte';

  interface Props {
    view: View;
    id?: number;
    /** As it was where the user chose it. */
    message: MessageData;
    isWaiting?: boolean;
  }

  const MAX_BODY = 5000;
  const MAX_STORY = 100;

  const { view, id, message: given, isWaiting }: Props = $props();
  /** Kept here too, so that the start of the story stays when the journal forgets it. */
  let known: Entry[] = [];
  /** The step of the story that the user wants to see the message at. */
  let chosen = $state.raw<Entry>();

  const story = $derived.by(() => {
    void view.snapshot;
    const later =
      id === undefined ? [] : view.journal.storyOf(id).filter(({ serial }) => serial > (known.at(-1)?.serial ?? -1));
    if (later.length > 0) known = [...known, ...later].slice(-MAX_STORY);
    return known;
  });

  /** Only dead-lettering changes a message, so the last such step has all that the story tells of. */
  const step = $derived(chosen ?? (isWaiting ? undefined : story.findLast(({ type }) => type === 'dead-lettered')));
  const message = $derived(step && isOfMessage(step) ? step.message : given);
  const { headers } = $derived(message.properties);

  const unroutable = $derived(story.filter(isOfMessage).findLast(({ type, queue }) => type === 'unroutable' && !queue));
  const why = $derived.by(() => {
    if (!unroutable) return undefined;
    const { exchange, routingKey, properties } = unroutable.message;
    void view.topology;
    try {
      const answer = view.source.explain?.({ exchange, routingKey, headers: (properties.headers ?? {}) as JsonObject });
      // If it would be routed now, the topology has changed since, and says nothing about then.
      return answer?.queues.length === 0 ? answer.steps : undefined;
    } catch {
      // Its exchange has gone, or takes no messages from clients.
      return undefined;
    }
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
  <Facts facts={[...factsOf(message), [t().fields.body, message.encoding]]} />
  {#if step}
    <p class="hint">{t().asItWas(wordFor(step), clockTime(step.time - view.source.start, 3))}</p>
  {/if}
  {#if why}
    <h3>{t().whyUnroutable}</h3>
    <Reasons steps={why} />
  {/if}
  <h3>{t().story}</h3>
  <ol aria-label={t().story}>
    {#each story as entry (entry.serial)}
      <li class={{ trouble: isTrouble(entry) }}>
        <button type="button" class="item" aria-current={entry === step} onclick={() => (chosen = entry)}>
          <span class="grow"><b>{wordFor(entry)}</b> <Name text={placeOf(entry, view.topology)} /></span>
          <span class="hint">{clockTime(entry.time - view.source.start, 3)}</span>
        </button>
      </li>
    {/each}
  </ol>
  {#if story.length === 0}
    <p class="hint">{t().noStory}</p>
  {/if}
  {#if isTable(headers) && Object.keys(headers).length > 0}
    <h3>{t().fields.headers}</h3>
    <pre>{readable(headers)}</pre>
  {/if}
</Inspector>

<style>
  li {
    --tone: var(--consumer);
    position: relative;
    margin: 0 -6px 0 4px;
    padding-left: 7px;
    border-left: 1px solid var(--line-strong);

    &::before {
      position: absolute;
      top: calc(50% - 4.5px);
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
