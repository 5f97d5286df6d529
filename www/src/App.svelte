<!-- The console of the broker that serves the page, or the playground. -->
<script lang="ts">
  import { isOfPlayground } from './design/link.ts';
  import Playground from './Playground.svelte';
  import { theme } from './preferences/theme.ts';
  import { language, t } from './text/language.ts';

  const { hasConsole }: { hasConsole: boolean } = $props();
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

{#if hasConsole && !isPlaying}
  {#await import('./console/Console.svelte') then loaded}
    <loaded.default />
  {:catch}
    <p class="error" role="alert">{t().errors.console}</p>
  {/await}
{:else}
  <Playground consoleHref={hasConsole ? consoleHref : undefined} />
{/if}
