<script lang="ts">
  import Eraser from '@lucide/svelte/icons/eraser';
  import Facts from '../../panels/Facts.svelte';
  import Settings from '../../panels/Settings.svelte';
  import { count } from '../../text/format.ts';
  import { t } from '../../text/language.ts';
  import { distinct } from '../../text/names.ts';
  import { code } from '../../text/phrases.ts';
  import { type History, historyQuery } from '../broker/history.ts';
  import { Polled, rightsTo } from '../broker/repeat.svelte.ts';
  import { session } from '../broker/session.svelte.ts';
  import Messages from '../messages/Messages.svelte';
  import Action from '../parts/Action.svelte';
  import Bindings from '../parts/Bindings.svelte';
  import ConsumerTable from '../parts/ConsumerTable.svelte';
  import Figures from '../parts/Figures.svelte';
  import GraphLink from '../parts/GraphLink.svelte';
  import Heading from '../parts/Heading.svelte';
  import Missing from '../parts/Missing.svelte';
  import Publish from '../parts/Publish.svelte';
  import Remove from '../parts/Remove.svelte';
  import Trends from '../parts/Trends.svelte';
  import Trouble from '../parts/Trouble.svelte';
  import { traitsOf } from '../parts/traits.ts';
  import { getPlace, type PageProps } from '../place.ts';
  import { rate, size } from '../text/format.ts';
  import { w } from '../text/words.ts';

  const { rows, name }: PageProps = $props();
  const place = getPlace();
  const { vhost } = place;
  const path = $derived(['queues', vhost, name]);
  const queue = $derived(rows.queues.find((each) => each.name === name));
  const history = new Polled<History>(() => queue && [path, historyQuery()]);
  const rights = rightsTo(vhost, () => name);
  /** A large vhost's state comes seldom, and a confirmation must have the count of the moment. */
  const ready = $derived(history.value?.messages_ready ?? queue?.ready ?? 0);
  const unacked = $derived(history.value?.messages_unacknowledged ?? queue?.unacked ?? 0);

  async function purge() {
    const purged = code(name);
    await session.change('DELETE', [...path, 'contents']);
    return () => w().queue.purged(purged);
  }
</script>

{#if queue}
  <Heading name={distinct(name)} tags={traitsOf(queue)}>
    <GraphLink kind="queue" {name} isWorded />
    <Publish queue={name} />
    {#if queue.type !== 'stream'}
      <Action
        icon={Eraser}
        label={t().purge}
        question={w().queue.confirmPurge(ready + queue.delayed, code(name), code(vhost))}
        isDangerous
        isAllowed={rights.value?.read ?? false}
        run={purge}
      />
    {/if}
    <Remove
      {path}
      question={w().queue.confirmDelete(ready + unacked + queue.delayed, code(name), code(vhost))}
      isAllowed={rights.value?.configure ?? false}
      leavesFor={place.href('queues')}
    />
  </Heading>
  {#if queue.trouble}
    <div class="callout"><Trouble {queue} /></div>
  {/if}
  <Figures
    figures={[
      { label: t().columns.ready, value: count(ready), note: size(queue.readyBytes) },
      { label: t().columns.unacked, value: count(unacked) },
      { label: w().pages.consumers, value: count(queue.consumers) },
      { label: w().incoming, value: rate(queue.publishRate) },
      { label: w().outgoing, value: rate(queue.deliverRate) },
    ]}
  />
  {#if queue.consumers > 0}
    <ConsumerTable title={w().pages.consumers} consumers={rows.consumers.filter((each) => each.queue === name)} />
  {/if}
  <Messages {queue} queues={rows.queues} />
  <Trends history={history.value} />
  <Bindings {rows} {name} end="queue" isAllowed={rights.value?.write ?? false} />
  <section class="panel padded details" aria-label={t().details}>
    <div class="stack">
      <h2>{t().details}</h2>
      <Facts
        facts={[
          [t().fields.type, queue.type],
          [t().fields.durable, queue.durable],
          ...Object.entries(queue.arguments),
          [t().events.published, count(queue.counters.published)],
          [t().events.acked, count(queue.counters.acked)],
          [t().events.requeued, count(queue.counters.requeued)],
          [t().events['dead-lettered'], count(queue.counters.deadLettered)],
          [t().events.dropped, count(queue.counters.dropped)],
        ]}
      />
    </div>
    <div class="stack">
      <Settings info={queue} />
      {#if queue.deadLetterExchange !== null}
        <p><a href={place.href('exchanges', queue.deadLetterExchange)}>{t().fields.deadLetter}</a></p>
      {/if}
    </div>
  </section>
{:else}
  <Missing name={distinct(name)} />
{/if}

<style>
  .details {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(300px, 100%), 1fr));
    gap: 16px 24px;
    font-size: 13px;
  }
</style>
