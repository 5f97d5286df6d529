<script lang="ts">
  import Failure from '../forms/Failure.svelte';
  import type { MessageData } from '../sources/source.ts';
  import type { View } from '../state/view.svelte.ts';
  import { t } from '../text/language.ts';

  const LIMIT = 50;

  const { view, queue }: { view: View; queue: string } = $props();
  let refusal = $state.raw<unknown>();

  const { messages = [], error } = $derived.by((): { messages?: MessageData[]; error?: unknown } => {
    void view.snapshot;
    try {
      return { messages: view.source.peek?.(queue, LIMIT) };
    } catch (thrown) {
      return { error: thrown };
    }
  });

  function purge() {
    try {
      view.act(() => view.source.purge?.(queue));
    } catch (thrown) {
      refusal = thrown;
    }
  }
</script>

<div class="row">
  <h3 class="grow">{t().waiting}</h3>
  {#if view.source.purge}
    <button type="button" class="button" onclick={purge}>{t().purge}</button>
  {/if}
</div>
{#if refusal ?? error}
  <Failure role="alert" error={refusal ?? error} />
{/if}
<ol aria-label={t().waiting}>
  {#each messages as message}
    <li>
      <button
        type="button"
        class="item"
        onclick={() =>
          (view.selection = {
            type: 'message',
            id: message.traceId,
            message,
            isWaiting: true,
          })}
      >
        <span class="swatch" style:background={view.journal.colourOf(message)}></span>
        <span class="grow clip">{message.body.slice(0, 100) || '""'}</span>
        <span class="hint whole key">{message.routingKey}</span>
      </button>
    </li>
  {:else}
    <li class="hint empty">{error ? '' : t().noMessages}</li>
  {/each}
</ol>

<style>
  /* A fixed height, so that the fields below hold still. */
  ol {
    height: 126px;
    padding: 3px;
    overflow-y: auto;
    border: 1px solid var(--line);
    border-radius: 8px;
  }

  .key {
    max-width: 60%;
  }

  .empty {
    display: grid;
    place-items: center;
    height: 100%;
  }
</style>
