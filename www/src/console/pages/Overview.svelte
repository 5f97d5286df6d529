<script lang="ts">
  import { count } from '../../text/format.ts';
  import { t } from '../../text/language.ts';
  import { type History, historyQuery } from '../broker/history.ts';
  import { Polled } from '../broker/repeat.svelte.ts';
  import Figures from '../parts/Figures.svelte';
  import Heading from '../parts/Heading.svelte';
  import QueueTable from '../parts/QueueTable.svelte';
  import Trends from '../parts/Trends.svelte';
  import { getPlace, type PageProps } from '../place.ts';
  import { rate, size } from '../text/format.ts';
  import { w } from '../text/words.ts';

  const { rows }: PageProps = $props();
  const place = getPlace();
  const polled = new Polled<History & Record<'product_version' | 'rabbitmq_version', string>>(() => [
    ['overview'],
    historyQuery(),
  ]);
  const overview = $derived(polled.value);
  const { totals } = $derived(rows.inspection);
  const { memoryUsed, memoryLimit, alarm } = $derived(place.watch.pulse ?? totals);
  const coversMore = $derived(place.account.vhosts.length > 1 || place.is('monitoring'));
</script>

<Heading>
  {#if overview}
    <p class="hint">{w().version(overview.product_version, overview.rabbitmq_version)}</p>
  {/if}
</Heading>
<Figures
  figures={[
    { label: t().columns.ready, value: count(totals.ready) },
    { label: t().columns.unacked, value: count(totals.unacked) },
    { label: w().published, value: rate(rows.publishRate) },
    { label: w().delivered, value: rate(rows.deliverRate) },
    {
      label: w().memory,
      value: size(memoryUsed),
      note: `/ ${size(memoryLimit)}`,
      share: memoryUsed / memoryLimit,
      isAlarming: alarm === 'memory',
    },
  ]}
/>
<Trends history={overview} note={coversMore ? w().allVhosts : undefined} />
<QueueTable title={w().attention} queues={rows.queues.filter(({ trouble }) => trouble)} empty={w().allWell} />
