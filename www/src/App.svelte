<!-- The console of the broker that serves the page, or the playground. -->
<script lang="ts">
  import type { Component } from 'svelte';
  import { isOfPlayground } from './design/link.ts';
  import Playground from './Playground.svelte';
  import { theme } from './preferences/theme.ts';
  import { language } from './text/language.ts';

  const { Console }: { Console?: Component } = $props();
  let isPlaying = $state(isOfPlayground(location.hash));
  /** The page of the console that the user left for the playground. */
  let consoleHref = $state('#/');

  $effect.pre(() => {
    document.documentElement.dataset.theme = theme.current;
    document.documentElement.lang = language.current;
  });

  function onhashchange({ oldURL }: HashChangeEvent) {
    if (!isPlaying) consoleHref = new URL(oldURL).hash || '#/';
    isPlaying = isOfPlayground(location.hash);
  }
</script>

<svelte:window {onhashchange} />

{#if Console && !isPlaying}
  <Console />
{:else}
  <Playground consoleHref={Console && consoleHref} />
{/if}
