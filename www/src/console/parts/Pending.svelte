<!-- Stands in for an answer that has not come, and says why if the request failed. -->
<script lang="ts">
  import Failure from '../../forms/Failure.svelte';
  import { w } from '../text/words.ts';

  const { error }: { error: unknown } = $props();
</script>

<div class="nothing">
  {#if error}
    <Failure role="alert" {error} />
  {:else}
    {w().loading}
  {/if}
</div>
