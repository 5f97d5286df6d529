<!-- A name or a key, whole. A long one breaks at its dots. -->
<script lang="ts">
  import { wordsOf } from '../text/names.ts';

  const { text }: { text: string } = $props();
</script>

<!-- biome-ignore format: white space between the words would be shown -->
<span class="whole">{#each wordsOf(text) as word}{word}<wbr>{/each}</span>
