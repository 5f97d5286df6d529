<script lang="ts">
  import Failure from '../forms/Failure.svelte';
  import Prose from '../forms/Prose.svelte';
  import type { Problem } from '../state/problems.ts';
  import { describeReason } from '../text/errors.ts';
  import { t } from '../text/language.ts';
  import { say } from '../text/phrases.ts';

  const { problem }: { problem: Problem } = $props();
</script>

<div class="problem" data-level={problem.level}>
  {#if problem.type === 'refusal'}
    <Failure error={problem.error} />
  {:else}
    {const { rule, count, detail, message } = $derived(problem)}
    {const text = $derived(say(t().problems.findings, detail))}
    <p><b>{t().problems.rules[rule]}</b> <span class="hint">{count > 1 ? t().problems.times(count) : ''}</span></p>
    {#if text}
      <p><Prose text={'refusal' in detail ? `${text} ${describeReason(detail.refusal)}` : text} /></p>
    {:else}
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
