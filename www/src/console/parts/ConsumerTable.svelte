<script lang="ts">
  import { t } from '../../text/language.ts';
  import { distinct } from '../../text/names.ts';
  import { type ConsumerRow, channelKey } from '../broker/rows.ts';
  import { getPlace } from '../place.ts';
  import { age } from '../text/format.ts';
  import { w } from '../text/words.ts';
  import { type Column, counted, minor } from './columns.ts';
  import GraphLink from './GraphLink.svelte';
  import Table from './Table.svelte';

  const { consumers, title }: { consumers: ConsumerRow[]; title?: string } = $props();
  const place = getPlace();
  const columns: Column<ConsumerRow>[] = $derived([
    { key: 'tag', label: w().consumerTag, value: (row) => distinct(row.consumerTag), width: 'minmax(0, 1.3fr)' },
    {
      key: 'queue',
      label: t().kinds.queue,
      value: (row) => distinct(row.queue),
      href: (row) => place.href('queues', row.queue),
    },
    {
      key: 'connection',
      label: w().connection,
      value: ({ owner, connection }) => (owner ? distinct(owner.title) : t().connection(connection)),
      href: ({ owner }) => owner && place.href('connections', owner.id),
    },
    minor({
      ...counted<ConsumerRow>('channel', w().channel, (row) => row.channel),
      href: (row) => row.owner && place.href('channels', channelKey(row.connection, row.channel)),
      width: '70px',
    }),
    { key: 'state', label: w().state, value: (row) => row.stuckFor ?? 0, cell: state, isDescending: true },
    counted('unacked', t().columns.unacked, (row) => row.unacked),
    minor(counted('prefetch', w().prefetch, (row) => row.prefetch)),
  ]);
</script>

{#snippet state({ stuckFor, active, noAck, exclusive }: ConsumerRow)}
  {#if stuckFor !== undefined}
    <b class="error">{w().notAckingFor(age(stuckFor))}</b>
  {/if}
  {#each [!active && t().statuses.standby, noAck && t().behaviours.noAck, exclusive && t().fields.exclusive].filter(
    Boolean,
  ) as tag}
    <span class="tag">{tag}</span>
  {/each}
{/snippet}

<Table {title} {columns} rows={consumers} keyOf={({ key }) => key} order="state" empty={w().noConsumers}>
  {#snippet actions({ key })}
    <GraphLink kind="consumer" name={key} />
  {/snippet}
</Table>
