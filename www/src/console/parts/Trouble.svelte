<!-- Why a queue's messages are piling up. -->
<script lang="ts">
  import { distinct } from '../../text/names.ts';
  import type { QueueRow } from '../broker/rows.ts';
  import { getPlace } from '../place.ts';
  import { age, rate } from '../text/format.ts';
  import { w } from '../text/words.ts';

  const { queue }: { queue: QueueRow } = $props();
  const place = getPlace();
  const { trouble, growth } = $derived(queue);
</script>

{#if trouble}
  <span class="trouble" data-level={trouble.kind === 'stuck' || growth > 0 ? 'error' : 'advice'}>
    <span class="swatch"></span>
    <span>
      <b>{w().troubles[trouble.kind]}</b>
      {#if growth > 0}
        <span class="hint">{w().filling(rate(growth))}</span>
      {/if}
      {#if trouble.kind === 'stuck'}
        {const { consumerTag, owner, stuckFor = 0 } = $derived(trouble.consumer)}
        <span class="hint who">
          {distinct(consumerTag)}
          {#if owner}
            {w().onConnection} <a href={place.href('connections', owner.id)}>{distinct(owner.title)}</a>
          {/if}
          <span class="since">{w().stuckFor(age(stuckFor))}</span>
        </span>
      {/if}
    </span>
  </span>
{/if}

<style>
  .trouble {
    display: flex;
    gap: 7px;
    align-items: baseline;
    padding: 3px 0;
  }

  .swatch {
    background: var(--tone);
  }

  b {
    color: var(--tone);
    font-weight: 600;
  }

  .who {
    display: block;
  }

  .since {
    white-space: nowrap;
  }
</style>
