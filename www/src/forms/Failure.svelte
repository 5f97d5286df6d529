<!-- What went wrong, in the page's language, with the broker's own reply beneath. -->
<script lang="ts">
  import type { HTMLAttributes } from 'svelte/elements';
  import { describeError } from '../text/errors.ts';
  import Prose from './Prose.svelte';

  /** `isBeside` is for an error beside its field, which need not say where it is. */
  const {
    error,
    isBeside = false,
    ...rest
  }: { error: unknown; isBeside?: boolean } & HTMLAttributes<HTMLElement> = $props();
  const { text, reply } = $derived(describeError(error, isBeside));
</script>

<div {...rest}>
  <p class="error"><Prose {text} /></p>
  {#if reply}
    <p class="reply" lang="en">{reply}</p>
  {/if}
</div>
