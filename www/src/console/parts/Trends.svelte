<!-- Charts of rates and depths, from the samples that the broker keeps. -->
<script lang="ts">
  import Chart from '../../panels/Chart.svelte';
  import { duration } from '../../text/format.ts';
  import { t } from '../../text/language.ts';
  import { type History, SPANS, samplesOf, span } from '../broker/history.ts';
  import { w } from '../text/words.ts';

  const { history, note }: { history: History | undefined; note?: string } = $props();
  const samples = $derived(samplesOf(history));
  const past = $derived(Number(span.current));
  const rates = $derived([
    { key: 'published', label: t().events.published, colour: '--producer' },
    { key: 'delivered', label: t().events.delivered, colour: '--exchange' },
    { key: 'acked', label: t().events.acked, colour: '--consumer' },
  ] as const);
  const depths = $derived([
    { key: 'ready', label: t().ready, colour: '--queue' },
    { key: 'unacked', label: t().unacked, colour: '--exchange' },
  ] as const);
</script>

<section class="panel padded" aria-label={t().folds.charts}>
  <div class="charts">
    <Chart title={t().rates} lines={rates} {samples} {past} />
    <Chart title={t().depths} lines={depths} {samples} {past} />
  </div>
  <div class="row">
    <p class="grow hint">{note}</p>
    <select aria-label={w().span} bind:value={span.current}>
      {#each SPANS as seconds (seconds)}
        <option value={seconds}>{w().last(duration(1000 * Number(seconds)))}</option>
      {/each}
    </select>
  </div>
</section>

<style>
  .charts {
    display: grid;
    grid: auto-flow 190px / repeat(auto-fit, minmax(min(300px, 100%), 1fr));
    gap: 8px 24px;
  }

  select {
    border-color: var(--line);
    font-size: 12px;
  }
</style>
