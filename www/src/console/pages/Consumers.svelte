<script lang="ts">
  import ConsumerTable from '../parts/ConsumerTable.svelte';
  import Heading from '../parts/Heading.svelte';
  import type { PageProps } from '../place.ts';

  const { rows }: PageProps = $props();
</script>

<Heading />
<ConsumerTable consumers={rows.consumers} />
