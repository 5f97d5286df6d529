<!-- A row of cells: first the `busy` ones, which are pale, then the `full` ones, then the empty ones. -->
<script lang="ts">
  const {
    size,
    full,
    busy = 0,
    isShort = false,
  }: { size: number; full: number; busy?: number; isShort?: boolean } = $props();

  const pale = $derived(Math.min(busy, full > 0 ? Math.max(size - full, size / 4) : size));
  const filled = $derived(Math.min(pale + full, size));
</script>

<span class={['slots', { short: isShort }]}>
  {#each { length: size }, index}
    <i class={index < pale ? 'busy' : index < filled ? 'full' : ''}></i>
  {/each}
</span>

<style>
  .slots {
    display: flex;
    gap: 2px;
    width: 100%;
    height: 10px;
  }

  i {
    flex: 1;
    border-radius: 2px;
    background: var(--line);
  }

  .short i {
    max-width: 22px;
  }

  .busy {
    background: color-mix(in srgb, var(--kind) 40%, var(--surface));
  }

  .full {
    background: var(--kind);
  }
</style>
