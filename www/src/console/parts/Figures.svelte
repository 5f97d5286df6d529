<!-- A row of large numbers. -->
<script lang="ts">
  export interface Figure {
    label: string;
    value: string;
    note?: string;
    /** How much of a limit it is, from 0 to 1. */
    share?: number;
    isAlarming?: boolean;
  }

  const { figures }: { figures: Figure[] } = $props();
</script>

<dl>
  {#each figures as { label, value, note, share, isAlarming } (label)}
    <div class="panel" data-level={isAlarming ? 'error' : undefined}>
      <dt class="hint">{label}</dt>
      <dd>
        <b>{value}</b>
        <span class="hint">{note}</span>
        {#if share !== undefined}
          <span class="bar" style:--share={Math.min(share, 1)}></span>
        {/if}
      </dd>
    </div>
  {/each}
</dl>

<style>
  dl {
    display: flex;
    flex-wrap: wrap;
    gap: 12px;
  }

  .panel {
    flex: 1 1 0;
    min-width: max-content;
    padding: 10px 16px 12px;
  }

  b {
    color: var(--tone, inherit);
    font-size: 21px;
    font-weight: 650;
    font-variant-numeric: tabular-nums;
    letter-spacing: -0.02em;
  }

  .bar {
    display: block;
    height: 4px;
    border-radius: 2px;
    background: linear-gradient(90deg, var(--tone, var(--consumer)) calc(var(--share) * 100%), var(--line) 0);
  }
</style>
