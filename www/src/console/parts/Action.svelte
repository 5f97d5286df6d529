<!-- A button, and the dialog in which the user confirms what it does. A refusal stays there, beside what was typed. -->
<script lang="ts">
  import type { LucideIcon } from '@lucide/svelte';
  import { type Snippet, tick } from 'svelte';
  import Dialog from '../../forms/Dialog.svelte';
  import Failure from '../../forms/Failure.svelte';
  import Prose from '../../forms/Prose.svelte';
  import { t } from '../../text/language.ts';
  import { notice } from '../notice.svelte.ts';
  import { w } from '../text/words.ts';

  interface Props {
    label: string;
    icon: LucideIcon;
    /** Of the dialog's own button, if that is not the `label`. */
    verb?: string;
    /** What will happen, and to what. */
    question?: string;
    look?: 'primary' | 'icon';
    isDangerous?: boolean;
    /** Whether the user's permissions allow it. */
    isAllowed?: boolean;
    disabled?: boolean;
    onopen?: () => void;
    /** Resolves with the words for what came of it, and the dialog closes. With none, it stays open. */
    run: () => Promise<(() => string) | undefined>;
    children?: Snippet;
  }

  const {
    label,
    icon: Icon,
    verb,
    question,
    look,
    isDangerous,
    isAllowed = true,
    disabled,
    onopen,
    run,
    children,
  }: Props = $props();
  let isOpen = $state(false);
  let isBusy = $state(false);
  let error = $state.raw<unknown>();
  let opener: HTMLElement;

  function open() {
    [isOpen, error] = [true, undefined];
    // Until the broker has answered, the dialog is still about what was asked of it.
    if (!isBusy) onopen?.();
  }

  async function close() {
    isOpen = false;
    await tick();
    opener?.focus();
  }

  async function onsubmit(event: SubmitEvent & { currentTarget: HTMLFormElement }) {
    event.preventDefault();
    const invalid = event.currentTarget.querySelector<HTMLElement>('[aria-invalid=true]');
    if (invalid || isBusy) return invalid?.focus();
    [isBusy, error] = [true, undefined];
    try {
      const words = await run();
      if (words) {
        notice.words = words;
        close();
      }
    } catch (thrown) {
      // The user may have closed the dialog meanwhile, and would take its silence for success.
      [isOpen, error] = [true, thrown];
    }
    isBusy = false;
  }

  /** The broker can answer between the two clicks of a double click. */
  const ignoreRepeat = (event: MouseEvent) => event.detail > 1 && event.preventDefault();
</script>

<button
  type="button"
  class={['button', { primary: look === 'primary', quiet: look === 'icon' }]}
  aria-label={label}
  title={isAllowed ? (look === 'icon' ? label : undefined) : w().notAllowed}
  disabled={disabled || !isAllowed}
  bind:this={opener}
  onclick={open}
>
  <Icon size={15} aria-hidden="true" />{look === 'icon' ? '' : label}
</button>
{#if isOpen}
  <Dialog title={label} width={480} onclose={close}>
    <form class="stack" {onsubmit}>
      {#if question}
        <p><Prose text={question} /></p>
      {/if}
      {@render children?.()}
      {#if error}
        <Failure role="alert" class="callout" data-level="error" {error} />
      {/if}
      <div class="row">
        <span class="grow hint" role="status">{isBusy ? w().working : ''}</span>
        <button type="button" class="button" onclick={close}>{isDangerous && !isBusy ? w().cancel : t().close}</button>
        <button type="submit" class={['button', isDangerous ? 'danger' : 'primary']} onclick={ignoreRepeat}>
          {verb ?? label}
        </button>
      </div>
    </form>
  </Dialog>
{/if}

<style>
  form {
    font-size: 14px;
    font-weight: 400;
    text-align: start;
    white-space: normal;
  }

  .row {
    margin-top: 6px;
  }
</style>
