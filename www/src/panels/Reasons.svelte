<!-- Why a message goes where it does, binding by binding. -->
<script lang="ts">
  import Check from '@lucide/svelte/icons/check';
  import X from '@lucide/svelte/icons/x';
  import type { Step } from 'leveret';
  import Name from '../forms/Name.svelte';
  import Prose from '../forms/Prose.svelte';
  import { nameOf } from '../text/format.ts';
  import { t } from '../text/language.ts';
  import { say } from '../text/phrases.ts';

  const MAX_STEPS = 40;

  const { steps }: { steps: Step[] } = $props();
  const sorted = $derived(steps.toSorted((one, other) => Number(other.matched) - Number(one.matched)));
</script>

<ul class="stack">
  {#each sorted.slice(0, MAX_STEPS) as step}
    {const Mark = $derived(step.matched ? Check : X)}
    <li>
      <Mark
        size={15}
        color="var(--{step.matched ? 'consumer' : 'danger'})"
        role="img"
        aria-label={step.matched ? t().matched : t().unmatched}
      />
      <p>
        <b><Name text={nameOf(step.destination ?? step.exchange)} />:</b>
        <span class="why"><Prose text={say(t().why, step.why)} /></span>
      </p>
    </li>
  {/each}
</ul>
{#if steps.length > MAX_STEPS}
  <p class="hint">{t().more(steps.length - MAX_STEPS)}</p>
{/if}

<style>
  ul {
    gap: 6px;
  }

  li {
    display: grid;
    grid-template-columns: auto minmax(0, 1fr);
    gap: 6px;
    font-size: 12.5px;
    overflow-wrap: anywhere;
  }

  .why {
    color: var(--muted);
  }
</style>
