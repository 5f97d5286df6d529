<!-- A queue's ready messages, a page at a time. Looking at them changes nothing. -->
<script lang="ts">
  import ChevronLeft from '@lucide/svelte/icons/chevron-left';
  import ChevronRight from '@lucide/svelte/icons/chevron-right';
  import ChevronsLeft from '@lucide/svelte/icons/chevrons-left';
  import ChevronsRight from '@lucide/svelte/icons/chevrons-right';
  import { SvelteSet } from 'svelte/reactivity';
  import IconButton from '../../forms/IconButton.svelte';
  import { count } from '../../text/format.ts';
  import { t } from '../../text/language.ts';
  import { distinct } from '../../text/names.ts';
  import { address } from '../address.svelte.ts';
  import {
    type Choice,
    choiceOf,
    deathsOf,
    type Listed,
    type MessagePage,
    messagesPath,
    originsOf,
  } from '../broker/messages.ts';
  import { Polled } from '../broker/repeat.svelte.ts';
  import type { QueueRow } from '../broker/rows.ts';
  import Pending from '../parts/Pending.svelte';
  import { getPlace } from '../place.ts';
  import { size } from '../text/format.ts';
  import { w } from '../text/words.ts';
  import Death from './Death.svelte';
  import MessageActions from './MessageActions.svelte';
  import MessageDialog from './MessageDialog.svelte';

  const LIMIT = 20;

  const { queue, queues }: { queue: QueueRow; queues: QueueRow[] } = $props();
  const { vhost } = getPlace();
  const name = $derived(queue.name);
  const skip = $derived(Math.max(Number.parseInt(address.option('skip'), 10) || 0, 0));
  const polled = new Polled<MessagePage>(() => [messagesPath(vhost, name), { skip, limit: LIMIT }]);
  const page = $derived(polled.value);
  const edition = $derived(page?.edition);
  const messages = $derived(page?.messages ?? []);
  const lastSkip = $derived(Math.max(Math.ceil((page?.total ?? 0) / LIMIT) - 1, 0) * LIMIT);
  const hasDead = $derived(messages.some((message) => deathsOf(message).length > 0));
  const canRemove = $derived(queue.type !== 'stream');

  const ticked = $derived.by(() => {
    void [edition, skip];
    return new SvelteSet<number>();
  });
  /** Only what is on show can be chosen. */
  const chosen = $derived(messages.filter(({ id }) => ticked.has(id)));
  let opened = $state.raw<{ message: Listed; edition: string }>();

  const goTo = (first: number) => address.setOption('skip', first > 0 ? String(first) : '');

  $effect(() => {
    if (page && skip >= page.total && skip > 0) goTo(lastSkip);
  });

  function choice({ edition, end, total }: MessagePage): Choice {
    if (chosen.length > 0) return choiceOf(edition, chosen);
    return { count: total, origins: originsOf(messages), request: { edition, end } };
  }

  function tick(some: Listed[], isOn: boolean) {
    for (const { id } of some) ticked[isOn ? 'add' : 'delete'](id);
  }
</script>

<section class="panel" aria-label={w().messages.title}>
  <div class="tools row wrap">
    <h2 class="grow">{w().messages.title}</h2>
    {#if page && canRemove}
      <MessageActions
        queue={name}
        {queues}
        choice={choice(page)}
        labels={w().messages[chosen.length > 0 ? 'some' : 'all']}
      />
    {/if}
  </div>
  {#if !page}
    <Pending error={polled.error} />
  {:else if page.total === 0}
    <p class="nothing">{t().noMessages}</p>
  {:else}
    <table>
      <thead>
        <tr>
          <th class="tick">
            {#if canRemove}
              <label>
                <input
                  type="checkbox"
                  checked={chosen.length === messages.length}
                  indeterminate={chosen.length > 0 && chosen.length < messages.length}
                  onchange={({ currentTarget }) => tick(messages, currentTarget.checked)}
                ><span class="unseen">{w().messages.chooseAll}</span>
              </label>
            {:else}
              #
            {/if}
          </th>
          {#if hasDead}
            <th class="why">{w().messages.why}</th>
          {/if}
          <th>{t().fields.body}</th>
          <th class="key">{t().fields.routingKey}</th>
          <th class="size">{w().size}</th>
        </tr>
      </thead>
      <tbody>
        {#each messages as message, index (message.id)}
          {const [death] = $derived(deathsOf(message))}
          <tr class={{ chosen: ticked.has(message.id) }}>
            <td class="tick">
              {#if canRemove}
                <label class="hint">
                  <input
                    type="checkbox"
                    aria-label={w().messages.choose(skip + index + 1)}
                    checked={ticked.has(message.id)}
                    onchange={({ currentTarget }) => tick([message], currentTarget.checked)}
                  >
                  {count(skip + index + 1)}
                </label>
              {:else}
                <span class="hint">{count(skip + index + 1)}</span>
              {/if}
            </td>
            {#if hasDead}
              <td class="why">
                {#if death}
                  <Death {death} />
                {/if}
              </td>
            {/if}
            <td class="body">
              <button type="button" class="clip" onclick={() => (opened = { message, edition: page.edition })}>
                {message.encoding ? w().messages.binary : message.body.trim() || w().messages.empty}
              </button>
            </td>
            <td class="key clip">{distinct(message.routingKey)}</td>
            <td class="size">{size(message.size)}</td>
          </tr>
        {/each}
      </tbody>
    </table>
    <div class="tools row">
      <p class="grow hint">{w().someOf(`${count(skip + 1)}–${count(skip + messages.length)}`, count(page.total))}</p>
      {#if page.total > LIMIT}
        <IconButton icon={ChevronsLeft} label={w().paging.first} disabled={skip === 0} onclick={() => goTo(0)} />
        <IconButton
          icon={ChevronLeft}
          label={w().paging.previous}
          disabled={skip === 0}
          onclick={() => goTo(skip - LIMIT)}
        />
        <input
          type="number"
          min="1"
          max={lastSkip / LIMIT + 1}
          aria-label={w().paging.page}
          value={Math.floor(skip / LIMIT) + 1}
          onchange={({ currentTarget }) =>
            goTo(Math.min((Math.floor(currentTarget.valueAsNumber) - 1) * LIMIT, lastSkip))}
        >
        <IconButton
          icon={ChevronRight}
          label={w().paging.next}
          disabled={skip >= lastSkip}
          onclick={() => goTo(skip + LIMIT)}
        />
        <IconButton
          icon={ChevronsRight}
          label={w().paging.last}
          disabled={skip >= lastSkip}
          onclick={() => goTo(lastSkip)}
        />
      {/if}
    </div>
  {/if}
  {#if opened}
    <MessageDialog {...opened} queue={name} {queues} {canRemove} onclose={() => (opened = undefined)} />
  {/if}
</section>

<style>
  .tools {
    min-height: 52px;
    padding: 10px 16px;
  }

  h2 {
    min-width: fit-content;
    font-size: 14px;
  }

  [type="number"] {
    width: 72px;
    font-size: 13px;
  }

  table {
    width: 100%;
    border-collapse: collapse;
    font-size: 13px;
    table-layout: fixed;
  }

  tr,
  section > :global(.nothing) {
    border-top: 1px solid var(--line);
  }

  tr {
    border-bottom: 1px solid var(--line);
  }

  .chosen {
    background: color-mix(in srgb, var(--accent) 6%, transparent);
  }

  th,
  td {
    padding: 2px 14px 2px 0;
    text-align: start;
  }

  th {
    color: var(--muted);
    font-size: 12px;
    font-weight: 400;
  }

  .tick {
    width: 104px;
    padding: 0 0 0 12px;
    white-space: nowrap;
  }

  label {
    position: relative;
    display: flex;
    gap: 6px;
    align-items: center;
    min-height: var(--target);
  }

  .why {
    width: 30%;
  }

  .key {
    width: 17%;
  }

  .size {
    width: 84px;
    color: var(--muted);
    text-align: end;
    white-space: nowrap;
  }

  .body button {
    display: block;
    width: 100%;
    min-height: var(--target);
    font: 12px var(--mono);
    text-align: start;

    &:hover {
      color: var(--accent);
    }
  }

  @media (width < 700px) {
    h2 {
      flex-basis: 100%;
    }

    tr {
      display: grid;
      grid-template-columns: auto minmax(0, 1fr);
      border-bottom: 0;
    }

    .tick {
      grid-row: span 2;
      width: auto;
      min-width: 64px;
      padding-right: 8px;
    }

    td.why {
      width: auto;
      padding-top: 10px;
    }

    th:not(.tick),
    .key,
    .size {
      display: none;
    }
  }
</style>
