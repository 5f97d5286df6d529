<script lang="ts">
  import ChannelTable from '../parts/ChannelTable.svelte';
  import Heading from '../parts/Heading.svelte';
  import type { PageProps } from '../place.ts';

  const { rows }: PageProps = $props();
</script>

<Heading />
<ChannelTable channels={rows.channels} />
