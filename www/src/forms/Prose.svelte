<!-- A guide's text, in which backticks mark code. -->
<script lang="ts">
  const { text }: { text: string } = $props();
</script>

{#each text.split('`') as part, index}
  {#if index % 2}
    <code>{part}</code>
  {:else}
    {part}
  {/if}
{/each}
