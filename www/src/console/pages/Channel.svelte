<script lang="ts">
  import Cable from '@lucide/svelte/icons/cable';
  import { count } from '../../text/format.ts';
  import { t } from '../../text/language.ts';
  import { channelKey } from '../broker/rows.ts';
  import ConsumerTable from '../parts/ConsumerTable.svelte';
  import Figures from '../parts/Figures.svelte';
  import Heading from '../parts/Heading.svelte';
  import Missing from '../parts/Missing.svelte';
  import { modesOf } from '../parts/traits.ts';
  import { getPlace, type PageProps } from '../place.ts';
  import { channelName, rate } from '../text/format.ts';
  import { w } from '../text/words.ts';

  const { rows, name }: PageProps = $props();
  const place = getPlace();
  const channel = $derived(rows.channels.find(({ key }) => key === name));
</script>

{#if channel}
  <Heading name={channelName(channel)} tags={modesOf(channel)}>
    <a class="button" href={place.href('connections', channel.connection)}>
      <Cable size={15} aria-hidden="true" />{w().connection}
    </a>
  </Heading>
  <Figures
    figures={[
      { label: w().published, value: count(channel.counters.published), note: rate(channel.publishRate) },
      { label: w().delivered, value: count(channel.counters.delivered) },
      { label: w().acked, value: count(channel.counters.acked), note: rate(channel.ackRate) },
      { label: t().columns.unacked, value: count(channel.unacked) },
      { label: w().prefetch, value: channel.prefetch ? count(channel.prefetch) : '∞' },
    ]}
  />
  <ConsumerTable
    title={w().pages.consumers}
    consumers={rows.consumers.filter((each) => channelKey(each.connection, each.channel) === name)}
  />
{:else}
  <Missing {name} />
{/if}
