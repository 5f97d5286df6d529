<script lang="ts">
  import Dialog from '../forms/Dialog.svelte';
  import Failure from '../forms/Failure.svelte';
  import { Login } from '../sources/live.ts';
  import { getWorkspace } from '../state/context.ts';
  import { t } from '../text/language.ts';

  const { onclose }: { onclose: () => void } = $props();
  const workspace = getWorkspace();
  let [user, password] = $state(['guest', '']);
  let error = $state.raw<unknown>();

  async function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    try {
      await workspace.attach(new Login(user, password));
      onclose();
    } catch (thrown) {
      error = thrown;
    }
  }
</script>

<Dialog title={t().attach} width={360} {onclose}>
  <form class="stack" {onsubmit}>
    <p class="hint">{t().attachHint}</p>
    <label>{t().user}<input autocomplete="username" autocapitalize="off" required bind:value={user}></label>
    <label>{t().password}<input type="password" autocomplete="current-password" bind:value={password}></label>
    {#if error}
      <Failure role="alert" {error} />
    {/if}
    <button type="submit" class="button primary">{t().logIn}</button>
  </form>
</Dialog>

<style>
  label {
    display: grid;
    gap: 3px;
  }
</style>
