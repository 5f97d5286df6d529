<script lang="ts">
  import Failure from '../forms/Failure.svelte';
  import Prose from '../forms/Prose.svelte';
  import type { Problem } from '../state/problems.ts';
  import { nameOf } from '../text/format.ts';
  import { t } from '../text/language.ts';

  const { problem }: { problem: Problem } = $props();
</script>

<div class="problem" data-level={problem.level}>
  {#if problem.type === 'refusal'}
    <Failure error={problem.error} />
  {:else}
    <p><Prose text={t().problems.missing[problem.route](nameOf(problem.exchange))} /></p>
  {/if}
</div>

<style>
  .problem {
    padding-left: 8px;
    border-left: 3px solid var(--tone);
    font-size: 12.5px;
    overflow-wrap: anywhere;
  }
</style>
