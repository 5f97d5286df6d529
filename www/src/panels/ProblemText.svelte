<script lang="ts">
  import Failure from '../forms/Failure.svelte';
  import Prose from '../forms/Prose.svelte';
  import type { Problem } from '../state/problems.ts';
  import { t } from '../text/language.ts';
  import { say } from '../text/phrases.ts';

  const { problem }: { problem: Problem } = $props();
</script>

<div class="problem" data-level={problem.level}>
  {#if problem.type === 'refusal'}
    <Failure error={problem.error} />
  {:else}
    {const { rule, count, detail, message } = $derived(problem)}
    {const cause = $derived('refusal' in detail ? say(t().refusals, detail.refusal) : '')}
    <p><b>{t().problems.rules[rule]}</b> <span class="hint">{count > 1 ? t().problems.times(count) : ''}</span></p>
    <p><Prose text="{say(t().problems.findings, detail)} {cause ?? ''}" /></p>
    <!-- The page has no sentence for the rarer refusals. -->
    {#if cause === undefined}
      <p class="reply" lang="en">{message}</p>
    {/if}
  {/if}
</div>

<style>
  .problem {
    padding-left: 8px;
    border-left: 3px solid var(--tone);
    font-size: 12.5px;
    overflow-wrap: anywhere;
  }

  b {
    color: var(--tone);
    font-weight: 600;
  }
</style>
