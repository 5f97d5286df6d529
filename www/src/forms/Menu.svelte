<!-- The browser's own menu, behind a face that wraps, so that a long name can be read whole. -->
<script lang="ts">
  import type { HTMLSelectAttributes } from 'svelte/elements';
  import { t } from '../text/language.ts';

  interface Props extends Omit<HTMLSelectAttributes, 'onchange'> {
    value: string;
    /** Values and their labels. */
    options: (readonly [string, string])[];
    /** Each entry that the arrow keys pass is chosen. Otherwise the choice waits for Enter, or for leaving the menu. */
    isEager?: boolean;
    /** Choosing does something rather than sets something, so leaving the menu chooses nothing. */
    isAction?: boolean;
    onchoose: (value: string) => void;
  }

  const { value, options, isEager, isAction, onchoose, ...rest }: Props = $props();
  const current = $derived(value);
  /** Where the arrow keys have got to. */
  let browsed = $state<string>();
  const shown = $derived(browsed ?? current);
  let select: HTMLSelectElement;
  let isKeyDown = false;

  $effect(() => {
    void [options, browsed];
    if (select.value !== shown) select.value = shown;
  });

  function choose(chosen: string | undefined) {
    browsed = undefined;
    // If the choice is taken, it comes back as the value.
    select.value = current;
    if (chosen !== undefined && chosen !== current) onchoose(chosen);
  }

  function onkeydown(event: KeyboardEvent) {
    if (browsed !== undefined && (event.key === 'Enter' || event.key === 'Escape')) {
      event.preventDefault();
      choose(event.key === 'Enter' ? browsed : undefined);
    } else if (event.key !== 'Enter') {
      // A closed menu changes within the key's own turn. An open one takes the keys itself.
      isKeyDown = true;
      setTimeout(() => (isKeyDown = false));
    }
  }

  function onchange() {
    if (isKeyDown && !isEager) browsed = select.value;
    else choose(select.value);
  }
</script>

<span class="menu">
  <span class="face" aria-hidden="true">{options.find(([option]) => option === shown)?.[1]}</span>
  <select
    bind:this={select}
    {...rest}
    {onchange}
    {onkeydown}
    onpointerdown={() => (isKeyDown = false)}
    onblur={() => browsed !== undefined && choose(isAction ? undefined : browsed)}
  >
    {#each options as [option, text] (option)}
      <option value={option}>{text}</option>
    {/each}
  </select>
  {#if browsed !== undefined && browsed !== current}
    <span class="prompt" role="status">{t().pressEnter}</span>
  {/if}
</span>

<style>
  .menu {
    position: relative;
    display: grid;
    min-width: 0;
  }

  .face {
    display: flex;
    align-items: center;
    min-height: var(--target);
    padding: 4px 24px 4px 8px;
    border: 1px solid var(--line-strong);
    border-radius: 8px;
    background: var(--surface) var(--chevron);
    overflow-wrap: anywhere;
  }

  .menu:has(:focus-visible) .face {
    outline: 2px solid var(--accent);
    outline-offset: 1px;
  }

  .menu:has([aria-invalid="true"]) .face {
    border-color: var(--danger);
  }

  select {
    position: absolute;
    inset: 0;
    width: 100%;
    height: 100%;
    opacity: 0;
    cursor: pointer;
  }

  .prompt {
    position: absolute;
    right: 0;
    bottom: calc(100% + 4px);
    z-index: 1;
    padding: 0 6px;
    border-radius: 5px;
    background: var(--text);
    color: var(--surface);
    font-size: 11.5px;
    white-space: nowrap;
  }
</style>
