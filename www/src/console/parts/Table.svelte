<!-- A table that can be sorted and searched. A long one draws only the rows that are in sight. -->
<script lang="ts" generics="Row">
  import type { Snippet } from 'svelte';
  import { WindowVirtualizer } from 'virtua/svelte';
  import { count } from '../../text/format.ts';
  import { t } from '../../text/language.ts';
  import { address } from '../address.svelte.ts';
  import { w } from '../text/words.ts';
  import { type Column, matching, sorted } from './columns.ts';
  import Pending from './Pending.svelte';

  interface Props {
    /** A table without one is its page's own, and keeps its search and its order in the address. */
    title?: string;
    /** Undefined until they have been read. */
    rows: Row[] | undefined;
    error?: unknown;
    columns: Column<Row>[];
    keyOf: (row: Row) => string | number;
    /** The key of the column that it starts sorted by, if not the first. */
    order?: string;
    /** What to say if there are no rows. */
    empty?: string;
    tools?: Snippet;
    /** The buttons at the end of a row, and how many they are. */
    actions?: Snippet<[Row]>;
    actionCount?: number;
  }

  /** Up to this many rows are all drawn, so that the browser's own search finds them. */
  const FEW = 100;
  /** A table among others has no search box for fewer rows than this. */
  const SEARCHABLE = 8;

  const { title, rows, error, columns, keyOf, order, empty, tools, actions, actionCount = 1 }: Props = $props();
  const own = $state({ search: '', sort: '' });
  const option = (key: keyof typeof own) => (title === undefined ? address.option(key) : own[key]);
  const search = $derived(option('search'));
  const sort = $derived(option('sort') || (order ?? ''));
  const column = $derived(columns.find(({ key }) => key === sort.replace(/^-/, '')) ?? (columns[0] as Column<Row>));
  const isReversed = $derived(sort.startsWith('-'));
  const isDescending = $derived(Boolean(column.isDescending) !== isReversed);
  /** Under the mouse the rows keep their places, so that a click lands on the one that was meant. */
  let isPointedAt = $state(false);

  let held = { question: '', places: new Map<string | number, number>() };
  const shown = $derived.by(() => {
    const [found, question] = [matching(rows ?? [], columns, search), `${sort} ${search}`];
    if (isPointedAt && held.question === question) {
      const placeOf = (row: Row) => held.places.get(keyOf(row)) ?? held.places.size;
      return found.toSorted((one, other) => placeOf(one) - placeOf(other));
    }
    const inOrder = sorted(found, column, columns[0] as Column<Row>, isDescending);
    held = { question, places: new Map(inOrder.map((row, index) => [keyOf(row), index])) };
    return inOrder;
  });

  const tracksOf = (some: Column<Row>[]) =>
    [
      ...some.map(({ width = 'minmax(0, 1fr)' }) => width),
      ...(actions ? ['calc(var(--actions) * var(--target))'] : []),
    ].join(' ');

  function set(key: keyof typeof own, value: string) {
    if (title === undefined) address.setOption(key, value);
    else own[key] = value;
  }
</script>

{#snippet line(row: Row, index: number)}
  <!-- biome-ignore-start lint/a11y: a table element cannot have rows that are placed as they are scrolled to -->
  <div class="line" role="row" aria-rowindex={index + 2}>
    {#each columns as { key, label, value, text, href, cell, isNumber, isMinor } (key)}
      {const words = $derived(text?.(row) ?? String(value(row) ?? ''))}
      {const link = $derived(href?.(row))}
      <div
        role="cell"
        class={{ number: isNumber, minor: isMinor, zero: isNumber && !value(row) }}
        data-label={cell ? undefined : label}
      >
        {#if cell}
          {@render cell(row)}
        {:else if link}
          <a href={link}>{words}</a>
        {:else}
          {words}
        {/if}
      </div>
    {/each}
    {#if actions}
      <div role="cell" class="actions">{@render actions(row)}</div>
    {/if}
  </div>
{/snippet}

<section class="panel" aria-label={title ?? w().pages[address.page]}>
  <div class="tools row wrap">
    {#if title !== undefined}
      <h2 class="grow">{title}</h2>
    {/if}
    {#if title === undefined || search || (rows?.length ?? 0) >= SEARCHABLE}
      <input
        type="search"
        aria-label={t().search}
        placeholder={t().search}
        value={search}
        oninput={({ currentTarget }) => set('search', currentTarget.value)}
      >
    {/if}
    {#if title === undefined && rows}
      <span class="hint grow"
        >{search ? w().someOf(count(shown.length), count(rows.length)) : w().inAll(count(rows.length))}</span
      >
    {/if}
    {@render tools?.()}
  </div>
  {#if !rows}
    <Pending {error} />
  {:else if shown.length === 0}
    <p class="nothing">{search ? t().noMatch : (empty ?? t().emptyGraph)}</p>
  {:else}
    <div
      role="table"
      aria-label={title ?? w().pages[address.page]}
      aria-rowcount={shown.length + 1}
      style:--actions={actions ? actionCount : 0}
      style:--all={tracksOf(columns)}
      style:--major={tracksOf(columns.filter(({ isMinor }) => !isMinor))}
    >
      <div class="line head" role="row" aria-rowindex={1}>
        {#each columns as { key, label, isNumber, isMinor } (key)}
          {const isSorted = $derived(key === column.key)}
          <div
            role="columnheader"
            class={{ number: isNumber, minor: isMinor }}
            aria-sort={isSorted ? (isDescending ? 'descending' : 'ascending') : undefined}
          >
            <button type="button" onclick={() => set('sort', isSorted && !isReversed ? `-${key}` : key)}>
              {label}<span aria-hidden="true">{isSorted ? (isDescending ? ' ↓' : ' ↑') : ''}</span>
            </button>
          </div>
        {/each}
        {#if actions}
          <div role="columnheader"><span class="unseen">{w().actions}</span></div>
        {/if}
      </div>
      <div
        role="rowgroup"
        onpointerenter={({ pointerType }) => (isPointedAt = pointerType === 'mouse')}
        onpointerleave={() => (isPointedAt = false)}
      >
        {#if shown.length > FEW}
          <WindowVirtualizer data={shown} getKey={keyOf} children={line} />
        {:else}
          {#each shown as row, index (keyOf(row))}
            {@render line(row, index)}
          {/each}
        {/if}
      </div>
    </div>
    <!-- biome-ignore-end lint/a11y: as above -->
  {/if}
</section>

<style>
  section {
    container-type: inline-size;
    overflow: clip;
  }

  .tools {
    gap: 8px 10px;
    min-height: 52px;
    padding: 10px 16px;
  }

  h2 {
    font-size: 14px;
  }

  input {
    width: min(260px, 60%);
    font-size: 13px;
  }

  section > :global(.nothing) {
    border-top: 1px solid var(--line);
  }

  .line {
    display: grid;
    grid-template-columns: var(--all);
    gap: 0 14px;
    align-items: center;
    min-height: 38px;
    padding: 2px 16px;
    border-top: 1px solid var(--line);
    font-size: 13px;

    &:hover:not(.head) {
      background: color-mix(in srgb, var(--sunken) 50%, transparent);
    }
  }

  [role="cell"] {
    min-width: 0;
    overflow-wrap: anywhere;

    &:first-child {
      font-weight: 600;
    }
  }

  .head {
    position: sticky;
    top: 49px;
    z-index: 1;
    min-height: 32px;
    background: var(--surface);
    box-shadow: 0 1px var(--line);
    color: var(--muted);
    font-size: 12px;
    white-space: nowrap;

    button {
      min-height: var(--small-target);
    }
  }

  [aria-sort] {
    color: var(--text);
    font-weight: 600;
  }

  .number {
    font-variant-numeric: tabular-nums;
    text-align: end;
  }

  .zero {
    color: var(--muted);
  }

  .actions {
    display: flex;
    justify-content: end;
    color: var(--muted);
  }

  @media (width < 1000px) {
    .head {
      top: 0;
    }
  }

  @container (width < 1000px) {
    .line {
      grid-template-columns: var(--major);
    }

    .minor {
      display: none;
    }
  }

  /* Each row becomes a card, with its name on a line of its own. */
  @container (width < 640px) {
    .line {
      position: relative;
      display: flex;
      flex-wrap: wrap;
      gap: 2px 14px;
      padding-block: 10px;
    }

    .head {
      position: static;
      flex-wrap: nowrap;
      padding-block: 0;
      overflow-x: auto;
      box-shadow: none;

      > div {
        position: relative;
      }
    }

    [role="cell"]:first-child {
      flex-basis: 100%;
      padding-right: calc(var(--actions) * var(--target));
      font-size: 14px;
    }

    [data-label]:not(:first-child)::before {
      margin-right: 5px;
      color: var(--muted);
      font-size: 12px;
      content: attr(data-label);
    }

    [role="cell"]:not([data-label], .actions) {
      flex-basis: 100%;
    }

    .actions {
      position: absolute;
      top: 0;
      right: 4px;
    }
  }
</style>
