<!-- Why a message died, where, and when. -->
<script lang="ts">
  import { localTime } from '../../text/format.ts';
  import { t } from '../../text/language.ts';
  import { distinct } from '../../text/names.ts';
  import type { Death } from '../broker/messages.ts';
  import { getPlace } from '../place.ts';
  import { w } from '../text/words.ts';

  const { death }: { death: Death } = $props();
  const place = getPlace();
  const { reason, queue, count, time } = $derived(death);
</script>

<p class="whole">
  <b>{Object.hasOwn(w().deaths, reason) ? w().deaths[reason] : distinct(reason)}</b>
  · <a href={place.href('queues', queue)}>{distinct(queue)}</a>
  <span class="hint">{count > 1 ? `${t().problems.times(count)} · ` : ''}{localTime(1000 * time)}</span>
</p>

<style>
  b {
    color: var(--danger);
    font-weight: 600;
  }

  span {
    display: inline-block;
    margin-left: 4px;
  }
</style>
