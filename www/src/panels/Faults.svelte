<!-- Why a saved run's test failed, and what `explore` did to it. -->
<script lang="ts">
  import Name from '../forms/Name.svelte';
  import type { View } from '../state/view.svelte.ts';
  import { t } from '../text/language.ts';
  import { placeOf } from './describe.ts';

  const { view }: { view: View } = $props();
  const failure = $derived(view.source.recording?.failure);
  const faults = $derived(view.journal.entries.filter((entry) => entry.type === 'fault'));
</script>

{#if failure || faults.length > 0}
  <section class="stack" aria-label={t().faults.title}>
    {#if faults.length > 0}
      <h2>{t().faults.title}</h2>
      <ol>
        {#each faults as fault (fault.serial)}
          <li>
            <button type="button" class="item" onclick={() => view.seek(fault.serial + 1)}>
              <span class="grow">
                <b>{fault.id === undefined ? '' : `#${fault.id}`}</b>
                <Name text={placeOf(fault, view.topology)} />
                <span class="reply" lang="en">{fault.text}</span>
              </span>
            </button>
          </li>
        {/each}
      </ol>
    {/if}
    {#if failure}
      <h2>{t().faults.failure}</h2>
      <pre>{failure}</pre>
    {/if}
  </section>
{/if}

<style>
  ol {
    margin: -6px -6px 0;
  }

  .reply {
    display: block;
  }
</style>
