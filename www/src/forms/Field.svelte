<!-- A labelled input. What `onchange` throws is shown beside it, and what the user typed stays to be corrected. -->
<script lang="ts">
  import Failure from './Failure.svelte';
  import Menu from './Menu.svelte';
  import { afterPress } from './press.ts';

  interface Props {
    label: string;
    value: string | boolean;
    /** Makes it a menu, of values and their labels. */
    options?: (readonly [string, string])[];
    rows?: number;
    /** It is one line that wraps, for a name or a key. */
    wraps?: boolean;
    hint?: string;
    placeholder?: string;
    isNumeric?: boolean;
    /** Calls `onchange` at each key, rather than when the user is done. */
    isEager?: boolean;
    /** Of a menu whose entries do something. */
    isAction?: boolean;
    onchange: (text: string, isChecked: boolean) => void;
  }

  type Box = HTMLInputElement | HTMLTextAreaElement;

  const { label, value, options, rows, wraps, hint, placeholder, isNumeric, isEager, isAction, onchange }: Props =
    $props();
  const id = $props.id();
  const current = $derived(value);
  let draft = $derived(String(current));
  let error = $derived.by((): unknown => void current);
  /** What Enter has committed, which the browser reports again when the focus leaves. */
  let entered: string | undefined;

  function commit(text: string, isChecked = false): boolean {
    try {
      onchange(text, isChecked);
      error = undefined;
    } catch (thrown) {
      error = thrown;
    }
    return error === undefined;
  }

  function check({ currentTarget: box }: { currentTarget: HTMLInputElement }) {
    if (!commit('', box.checked)) box.checked = current === true;
  }

  function finish({ currentTarget: { value } }: { currentTarget: Box }) {
    const isRepeat = value === entered;
    entered = undefined;
    if (isRepeat) return;
    // A paste may bring a line break, which a broker would take out of a name and keep in a key.
    const text = wraps && value !== current ? value.replaceAll('\n', '') : value;
    if (text !== value) draft = text;
    if (isEager) commit(text);
    else if (text !== current) afterPress(() => commit(text));
    else error = undefined;
  }

  function onkeydown(event: KeyboardEvent & { currentTarget: Box }) {
    if (event.isComposing) return;
    if (event.key === 'Enter' && wraps) {
      event.preventDefault();
      finish(event);
      entered = event.currentTarget.value;
    } else if (event.key === 'Escape' && !isEager && draft !== current) {
      event.preventDefault();
      [draft, error] = [String(current), undefined];
    }
  }

  const described = $derived({
    id,
    'aria-invalid': error !== undefined,
    'aria-describedby': error || hint ? `${id}-note` : undefined,
  });
  const typed = $derived({
    ...described,
    placeholder,
    spellcheck: false,
    autocomplete: 'off',
    autocapitalize: 'off',
    onkeydown,
    [isEager ? 'oninput' : 'onchange']: finish,
  } as const);
</script>

<div class="field">
  {#if typeof current === 'boolean'}
    <label class="row check"><input type="checkbox" checked={current} onchange={check} {...described}>{label}</label>
  {:else}
    <label class="hint" for={id}>{label}</label>
    {#if options}
      <Menu value={current} {options} {isEager} {isAction} onchoose={commit} {...described} />
    {:else if rows}
      <textarea bind:value={draft} {rows} {...typed}></textarea>
    {:else if wraps}
      <textarea class="line" bind:value={draft} rows="1" enterkeyhint="done" {...typed}></textarea>
    {:else}
      <input bind:value={draft} inputmode={isNumeric ? 'decimal' : undefined} {...typed}>
    {/if}
  {/if}
  {#if error}
    <Failure id="{id}-note" role="alert" {error} isBeside />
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
    min-height: var(--small-target);
    font-size: 13px;
  }

  textarea {
    resize: vertical;
  }

  .line {
    field-sizing: content;
    align-content: center;
    width: 100%;
    font: inherit;
    resize: none;
    word-break: break-all;
  }
</style>
