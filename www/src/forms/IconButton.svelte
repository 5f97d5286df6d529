<script lang="ts">
  import type { LucideIcon } from '@lucide/svelte';
  import type { HTMLButtonAttributes } from 'svelte/elements';

  /** With `isWorded`, the label is on show where there is room for it. */
  const {
    icon: Icon,
    label,
    isWorded = false,
    ...rest
  }: { icon: LucideIcon; label: string; isWorded?: boolean } & HTMLButtonAttributes = $props();
</script>

<button type="button" class="button quiet" aria-label={label} title={label} {...rest}>
  <Icon size={16} aria-hidden="true" />
  {#if isWorded}
    <span>{label}</span>
  {/if}
</button>

<style>
  @media (width < 700px) {
    span {
      display: none;
    }
  }
</style>
