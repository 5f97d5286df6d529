<script lang="ts">
  import { t } from '../../text/language.ts';
  import type { ChannelRow } from '../broker/rows.ts';
  import { getPlace } from '../place.ts';
  import { channelName } from '../text/format.ts';
  import { w } from '../text/words.ts';
  import { type Column, counted, minor, rated } from './columns.ts';
  import Table from './Table.svelte';
  import { modesOf } from './traits.ts';

  const { channels, title }: { channels: ChannelRow[]; title?: string } = $props();
  const place = getPlace();
  const columns: Column<ChannelRow>[] = $derived([
    {
      key: 'name',
      label: w().channel,
      value: channelName,
      href: (row) => place.href('channels', row.key),
      width: 'minmax(0, 2fr)',
    },
    minor({ key: 'mode', label: w().mode, value: (row) => modesOf(row).join(', ') }),
    counted('consumers', w().pages.consumers, (row) => row.consumers),
    minor(counted('prefetch', w().prefetch, (row) => row.prefetch)),
    counted('unacked', t().columns.unacked, (row) => row.unacked),
    rated('in', w().published, (row) => row.publishRate),
    rated('acked', w().acked, (row) => row.ackRate),
  ]);
</script>

<Table {title} {columns} rows={channels} keyOf={({ key }) => key} empty={w().noChannels} />
