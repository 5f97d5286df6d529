<!-- What the broker has made of a queue's arguments and policies. -->
<script lang="ts">
  import type { Json, QueueInfo } from 'leveret';
  import Name from '../forms/Name.svelte';
  import { count, duration, nameOf } from '../text/format.ts';
  import { t } from '../text/language.ts';
  import { distinct } from '../text/names.ts';
  import { isDuration } from '../text/phrases.ts';

  const { info }: { info: QueueInfo } = $props();
  const settings = $derived(Object.entries(info.settings));

  function show(key: string, value: Json): string {
    if (typeof value === 'number') return isDuration(key) ? duration(value) : count(value);
    return key === 'dead-letter-exchange' ? nameOf(String(value)) : distinct(String(value));
  }
</script>

{#if settings.length > 0}
  <table>
    <caption>
      {t().inEffect}
    </caption>
    <tbody>
      {#each settings as [key, { value, from }] (key)}
        <tr>
          <th scope="row">{key}</th>
          <td>
            <b><Name text={show(key, value)} /></b>
            <span class="hint whole"
              >{t().origins[from]((from === 'policy' ? info.policy : info.operatorPolicy) ?? '')}</span
            >
          </td>
        </tr>
      {/each}
    </tbody>
  </table>
{/if}

<style>
  table {
    border-spacing: 0;
    font-size: 12px;
  }

  caption {
    font-size: 13px;
    font-weight: 650;
    text-align: start;
  }

  th,
  td {
    padding: 4px 0 0;
    text-align: start;
    vertical-align: baseline;
  }

  th {
    width: 42%;
    padding-right: 8px;
    font-weight: 400;
  }

  b {
    font-weight: 600;
  }

  .hint {
    display: block;
  }
</style>
