<!-- The page of something that is not there. -->
<script lang="ts">
  import { w } from '../text/words.ts';
  import Heading from './Heading.svelte';

  const { name }: { name: string } = $props();
</script>

<Heading {name} />
<p class="panel nothing">{w().missing}</p>
