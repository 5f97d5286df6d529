<script lang="ts">
  import type { View } from '../state/view.svelte.ts';
  import { t } from '../text/language.ts';
  import Chart from './Chart.svelte';

  const { view }: { view: View } = $props();
</script>

<div class="charts">
  <!-- A replay is slowed down, so its rates would not be those of the run. -->
  {#if !view.source.recording}
    <Chart
      title={t().rates}
      samples={view.samples}
      now={view.sample}
      lines={[
        { key: 'published', label: t().events.published, colour: '--producer' },
        { key: 'acked', label: t().events.acked, colour: '--consumer' },
      ]}
    />
  {/if}
  <Chart
    title={t().depths}
    now={view.sample}
    samples={view.samples}
    lines={[
      { key: 'ready', label: t().ready, colour: '--queue' },
      { key: 'unacked', label: t().unacked, colour: '--exchange' },
    ]}
  />
</div>

<style>
  .charts {
    display: grid;
    grid: minmax(0, 1fr) / auto-flow minmax(0, 1fr);
    gap: 14px;
    padding: 12px 14px 4px 16px;
  }

  @media (width < 1000px) {
    .charts {
      height: 180px;
    }
  }
</style>
