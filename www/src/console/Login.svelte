<script lang="ts">
  import { PLAYGROUND } from '../design/link.ts';
  import Failure from '../forms/Failure.svelte';
  import logo from '../logo.svg';
  import Switches from '../panels/Switches.svelte';
  import { TranslatedError } from '../text/errors.ts';
  import { Refused } from './broker/http.ts';
  import { session } from './broker/session.svelte.ts';
  import { w } from './text/words.ts';

  let [user, password] = $state(['', '']);
  let error = $state.raw<unknown>();
  let isBusy = false;

  $effect(() => {
    document.title = `${w().login.submit} · Leveret`;
  });

  async function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    if (isBusy) return;
    [isBusy, error] = [true, undefined];
    try {
      await session.logIn(user, password);
    } catch (thrown) {
      const why = thrown instanceof Refused && thrown.isOfLogin && (thrown.lacksTag ? 'noTag' : 'refused');
      error = why ? new TranslatedError(() => w().login[why]) : thrown;
    }
    isBusy = false;
  }
</script>

<main>
  <div class="row switches"><Switches /></div>
  <form class="panel stack" {onsubmit}>
    <img src={logo} alt="" width="44" height="44">
    <div>
      <h1>{w().login.title}</h1>
      <p class="hint">{location.host}</p>
    </div>
    {#if session.hasEnded && !error}
      <p class="callout" data-level="advice" role="status">{w().login.ended}</p>
    {/if}
    <label>
      {w().user}
      <input autocomplete="username" autocapitalize="off" required bind:value={user} {@attach (box) => box.focus()}>
    </label>
    <label>{w().password}<input type="password" autocomplete="current-password" bind:value={password}></label>
    {#if error}
      <Failure role="alert" {error} />
    {/if}
    <button type="submit" class="button primary">{w().login.submit}</button>
    <p class="hint">{w().login.hint}</p>
  </form>
  <p class="hint"><a href={PLAYGROUND}>{w().playground}</a> · {w().playgroundHint}</p>
</main>

<style>
  main {
    display: grid;
    gap: 18px;
    place-content: center;
    justify-items: center;
    min-height: 100dvh;
    padding: 56px 16px;
    background: var(--page);
  }

  .switches {
    position: absolute;
    top: 8px;
    right: 12px;
  }

  form.stack {
    gap: 14px;
    width: min(360px, 100vw - 32px);
    padding: 26px;
    box-shadow: var(--shadow);
  }

  h1 {
    font-size: 20px;
    letter-spacing: -0.02em;
  }

  label {
    display: grid;
    gap: 3px;
    font-size: 13px;
  }
</style>
