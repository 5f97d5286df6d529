<script lang="ts">
  import type { ConnectionInfo } from 'leveret';
  import { t } from '../text/language.ts';

  const MAX_SHOWN = 50;

  const { connections }: { connections: ConnectionInfo[] } = $props();
</script>

<section class="stack" aria-label={t().clients}>
  <h2>{t().clients}</h2>
  <ul class="stack">
    {#each connections.slice(0, MAX_SHOWN) as { id, name, user, channels, clientProperties } (id)}
      <li>
        <p class="whole">{clientProperties.connection_name ?? t().connection(id)}</p>
        <p class="hint">{[user, t().channels(channels), name].filter(Boolean).join(' · ')}</p>
      </li>
    {:else}
      <li class="hint">{t().none}</li>
    {/each}
  </ul>
  {#if connections.length > MAX_SHOWN}
    <p class="hint">{t().more(connections.length - MAX_SHOWN)}</p>
  {/if}
</section>
