<!-- What the audit finds in the vhost's topology, and in what its clients have done. -->
<script lang="ts">
  import Cable from '@lucide/svelte/icons/cable';
  import type { Finding } from 'leveret/testing';
  import Icon from '../../graph/Icon.svelte';
  import More from '../../panels/More.svelte';
  import ProblemText from '../../panels/ProblemText.svelte';
  import { nameOf } from '../../text/format.ts';
  import { t } from '../../text/language.ts';
  import { distinct } from '../../text/names.ts';
  import { Polled } from '../broker/repeat.svelte.ts';
  import Heading from '../parts/Heading.svelte';
  import Pending from '../parts/Pending.svelte';
  import { getPlace, type PageProps } from '../place.ts';
  import { w } from '../text/words.ts';

  const PAGE = 50;
  /** An audit looks at the whole broker. */
  const PERIOD = 15_000;

  const { rows }: PageProps = $props();
  const place = getPlace();
  const polled = new Polled<Finding[]>(() => [['live', place.vhost, 'audit']], PERIOD);
  let limit = $state(PAGE);
</script>

<Heading />
<section class="panel" aria-label={t().problems.title}>
  <p class="padded hint">{w().auditHint}</p>
  {#if polled.value}
    <ul>
      {#each polled.value.slice(0, limit) as finding}
        {const connection = $derived(rows.connections.find(({ id }) => id === finding.connection))}
        <li class="padded stack">
          <p class="row wrap">
            <span class="tag">{t().problems.levels[finding.level]}</span>
            {#each ['queue', 'exchange'] as const as kind (kind)}
              {const name = $derived(finding[kind])}
              {#if name !== undefined}
                <Icon {kind} /><a class="whole" href={place.href(`${kind}s`, name)}>{nameOf(name)}</a>
              {/if}
            {/each}
            {#if connection}
              <Cable size={15} role="img" aria-label={w().connection} />
              <a class="whole" href={place.href('connections', connection.id)}>{distinct(connection.title)}</a>
            {/if}
          </p>
          <ProblemText problem={{ ...finding, type: 'finding' }} />
        </li>
      {:else}
        <li class="nothing">{t().problems.none}</li>
      {/each}
    </ul>
    <More count={polled.value.length - limit} onclick={() => (limit += PAGE)} />
  {:else}
    <Pending error={polled.error} />
  {/if}
</section>

<style>
  li {
    border-top: 1px solid var(--line);
  }

  a {
    margin-right: 8px;
    font-weight: 600;
  }
</style>
