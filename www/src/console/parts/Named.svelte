<!-- A queue's or an exchange's name in a table, with its traits. -->
<script lang="ts">
  import type { ExchangeInfo, QueueInfo } from 'leveret';
  import { nameOf } from '../../text/format.ts';
  import { getPlace } from '../place.ts';
  import { traitsOf } from './traits.ts';

  const { info }: { info: QueueInfo | ExchangeInfo } = $props();
  const place = getPlace();
</script>

<a href={place.href('ready' in info ? 'queues' : 'exchanges', info.name)}>{nameOf(info.name)}</a>
{#each traitsOf(info) as trait}
  <span class="tag">{trait}</span>
{/each}

<style>
  a {
    margin-right: 4px;
  }

  .tag {
    font-weight: 400;
  }
</style>
