<script lang="ts">
  import LimitTable from '../admin/LimitTable.svelte';
  import Heading from '../parts/Heading.svelte';
</script>

<Heading />
<LimitTable kind="vhost" />
<LimitTable kind="user" />
