<!-- A labelled input. What `onchange` throws is shown beside it, and what the user typed stays to be corrected. -->
<script lang="ts">
  import { messageOf } from '../text/format.ts';

  interface Props {
    label: string;
    value: string | boolean;
    /** Makes it a menu, of values and their labels. */
    options?: (readonly [string, string])[];
    rows?: number;
    hint?: string;
    placeholder?: string;
    isNumeric?: boolean;
    /** Calls `onchange` at each key, rather than when the user is done. */
    isEager?: boolean;
    onchange: (text: string, isChecked: boolean) => void;
  }

  const { label, value, options, rows, hint, placeholder, isNumeric, isEager, onchange }: Props = $props();
  const id = $props.id();
  const current = $derived(value);
  let draft = $derived(String(current));
  let error = $derived.by((): string | undefined => void current);

  function commit({ currentTarget }: { currentTarget: HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement }) {
    const box = currentTarget as HTMLInputElement;
    try {
      onchange(box.value, box.checked);
      error = undefined;
    } catch (thrown) {
      error = messageOf(thrown);
      if (typeof value === 'boolean') box.checked = value;
      else if (options) box.value = value;
    }
  }

  const shared = $derived({
    id,
    'aria-invalid': error !== undefined,
    'aria-describedby': error || hint ? `${id}-note` : undefined,
    [isEager ? 'oninput' : 'onchange']: commit,
  });
  const typed = { spellcheck: false, autocomplete: 'off', autocapitalize: 'off' } as const;
</script>

<div class="field">
  {#if typeof current === 'boolean'}
    <label class="row check"><input type="checkbox" checked={current} {...shared}>{label}</label>
  {:else}
    <label class="hint" for={id}>{label}</label>
    {#if options}
      <select value={current} {...shared}>
        {#each options as [option, text] (option)}
          <option value={option}>{text}</option>
        {/each}
      </select>
    {:else if rows}
      <textarea bind:value={draft} {rows} {placeholder} {...typed} {...shared}></textarea>
    {:else}
      <input bind:value={draft} {placeholder} inputmode={isNumeric ? 'decimal' : undefined} {...typed} {...shared}>
    {/if}
  {/if}
  {#if error}
    <p id="{id}-note" class="error" role="alert">{error}</p>
  {:else if hint}
    <p id="{id}-note" class="hint">{hint}</p>
  {/if}
</div>

<style>
  .field {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 3px;
    align-content: start;
  }

  .check {
    min-height: 24px;
    font-size: 13px;
  }

  textarea {
    resize: vertical;
  }
</style>
