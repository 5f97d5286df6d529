<script lang="ts">
  import './console.css';
  import { session } from './broker/session.svelte.ts';
  import Frame from './Frame.svelte';
  import Login from './Login.svelte';
</script>

<div class="console">
  {#if session.token === undefined}
    <Login />
  {:else}
    <Frame />
  {/if}
</div>
