<script lang="ts">
  import type { QueueInfo } from 'leveret';
  import Facts from './Facts.svelte';

  const { info }: { info: QueueInfo } = $props();
</script>

<Facts facts={Object.entries(info.policyDefinition)} />
