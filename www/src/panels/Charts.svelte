<script lang="ts">
  import type { View } from '../state/view.svelte.ts';
  import { t } from '../text/language.ts';
  import Chart from './Chart.svelte';

  const { view }: { view: View } = $props();
</script>

<div class="charts">
  <Chart
    title={t().rates}
    samples={view.samples}
    lines={[
      { key: 'published', label: t().events.published, colour: '--producer' },
      { key: 'acked', label: t().events.acked, colour: '--consumer' },
    ]}
  />
  <Chart
    title={t().depths}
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
    grid-template: minmax(0, 1fr) / repeat(2, minmax(0, 1fr));
    gap: 14px;
    padding: 12px 14px 4px 16px;
  }

  @media (width < 1000px) {
    .charts {
      height: 180px;
    }
  }
</style>
