<script lang="ts">
  import Facts from '../../panels/Facts.svelte';
  import { count, localTime } from '../../text/format.ts';
  import { t } from '../../text/language.ts';
  import { distinct } from '../../text/names.ts';
  import ChannelTable from '../parts/ChannelTable.svelte';
  import ConsumerTable from '../parts/ConsumerTable.svelte';
  import Disconnect from '../parts/Disconnect.svelte';
  import Figures from '../parts/Figures.svelte';
  import GraphLink from '../parts/GraphLink.svelte';
  import Heading from '../parts/Heading.svelte';
  import Missing from '../parts/Missing.svelte';
  import type { PageProps } from '../place.ts';
  import { rate } from '../text/format.ts';
  import { w } from '../text/words.ts';

  const { rows, name }: PageProps = $props();
  const connection = $derived(rows.connections.find(({ id }) => String(id) === name));
</script>

{#if connection}
  {const { id, counters } = $derived(connection)}
  <Heading name={distinct(connection.title)} tags={[connection.protocol]}>
    {#if counters.published > 0}
      <GraphLink kind="producer" name={id} isWorded />
    {/if}
    <!-- After a restart the id is another connection's, and a dialog that was open is not about that one. -->
    {#key connection.openedAt}
      <Disconnect {connection} />
    {/key}
  </Heading>
  <Figures
    figures={[
      { label: w().published, value: count(counters.published), note: rate(connection.publishRate) },
      { label: w().delivered, value: count(counters.delivered), note: rate(connection.deliverRate) },
      { label: w().acked, value: count(counters.acked) },
      { label: t().columns.unacked, value: count(connection.unacked) },
    ]}
  />
  <ConsumerTable title={w().pages.consumers} consumers={rows.consumers.filter((each) => each.connection === id)} />
  <ChannelTable title={w().pages.channels} channels={rows.channels.filter((each) => each.connection === id)} />
  <section class="panel padded stack" aria-label={t().details}>
    <h2>{t().details}</h2>
    <Facts
      facts={[
        [w().address, connection.address],
        [w().user, distinct(connection.user)],
        [w().connectedAt, localTime(connection.openedAt)],
        ...Object.entries(connection.clientProperties),
      ]}
    />
  </section>
{:else}
  <Missing name={t().connection(Number(name))} />
{/if}
