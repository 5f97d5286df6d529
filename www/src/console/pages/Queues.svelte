<script lang="ts">
  import Declare from '../parts/Declare.svelte';
  import Heading from '../parts/Heading.svelte';
  import QueueTable from '../parts/QueueTable.svelte';
  import type { PageProps } from '../place.ts';

  const { rows }: PageProps = $props();
</script>

<Heading><Declare kind="queue" {rows} /></Heading>
<QueueTable queues={rows.queues} />
