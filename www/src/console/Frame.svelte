<!-- What surrounds every page: who is logged in, in which vhost, and the way to the other pages. -->
<script lang="ts">
  import CircleCheck from '@lucide/svelte/icons/circle-check';
  import LogOut from '@lucide/svelte/icons/log-out';
  import User from '@lucide/svelte/icons/user';
  import { onDestroy } from 'svelte';
  import IconButton from '../forms/IconButton.svelte';
  import Menu from '../forms/Menu.svelte';
  import Toast from '../forms/Toast.svelte';
  import logo from '../logo.svg';
  import Switches from '../panels/Switches.svelte';
  import { t } from '../text/language.ts';
  import { distinct } from '../text/names.ts';
  import { address, hrefOf } from './address.svelte.ts';
  import { Polled } from './broker/repeat.svelte.ts';
  import { type Account, session } from './broker/session.svelte.ts';
  import { notice } from './notice.svelte.ts';
  import { w } from './text/words.ts';
  import Vhost from './Vhost.svelte';

  const polled = new Polled<Account>(() => [['login']]);
  const account = $derived(polled.value);
  const names = $derived(account?.vhosts.map(({ name }) => name) ?? []);
  const vhost = $derived(address.vhost);

  let isArriving = true;

  // The address always names the vhost, so that a reload or a copied link cannot land in another.
  $effect(() => {
    if (!account) return;
    const usual = account.vhosts.find(({ permitted }) => permitted) ?? account.vhosts[0];
    // The last user of this browser may have left it in a vhost that this one cannot enter.
    const isStray = isArriving && address.name === undefined && !names.includes(vhost ?? '');
    if (usual && (vhost === undefined || isStray)) address.replace(hrefOf(usual.name, address.page));
    isArriving = false;
  });

  $effect(() => {
    const parts = [address.page === 'graph' ? undefined : address.name, w().pages[address.page], vhost, 'Leveret'];
    document.title = parts.filter(Boolean).join(' · ');
  });

  const clearNotice = () => (notice.words = undefined);
  onDestroy(clearNotice);

  function logOut() {
    session.logOut();
    address.replace('#/');
  }
</script>

<div class="frame">
  <header class="row">
    <a class="row brand" href={vhost === undefined ? '#/' : hrefOf(vhost, 'overview')} aria-label="Leveret">
      <img src={logo} alt="" width="28" height="28"><b>Leveret</b>
    </a>
    {#if account && vhost !== undefined}
      <div class="row vhost">
        <span class="hint" aria-hidden="true">{t().vhost}</span>
        <Menu
          aria-label={t().vhost}
          value={vhost}
          options={[...new Set([...names, vhost])].map((name) => [name, distinct(name)])}
          onchoose={(name) => (location.hash = hrefOf(name, address.page))}
        />
      </div>
    {/if}
    <span class="grow"></span>
    {#if account}
      <span class="row user" title={account.tags.join(', ')}>
        <User size={15} role="img" aria-label={w().loggedInAs} /><span class="clip">{distinct(account.name)}</span>
      </span>
    {/if}
    <IconButton icon={LogOut} label={w().logOut} isWorded onclick={logOut} />
    <Switches />
  </header>
  {#if account && vhost !== undefined}
    {#key JSON.stringify([account.name, vhost])}
      <Vhost {vhost} {account} />
    {/key}
  {:else}
    <main>
      <h1 class="nothing">{account ? w().noVhosts : polled.error ? w().noAnswer : w().loading}</h1>
    </main>
  {/if}
  <Toast kind="notice" words={notice.words} onexpire={clearNotice}>
    {#snippet icon()}
      <CircleCheck size={16} color="var(--tone)" aria-hidden="true" />
    {/snippet}
  </Toast>
</div>

<style>
  .frame {
    display: grid;
    grid-template: "header header" auto "nav main" minmax(0, 1fr) / 200px minmax(0, 1fr);
    min-height: 100dvh;
    background: var(--page);
  }

  header {
    position: sticky;
    top: 0;
    z-index: 10;
    grid-area: header;
    height: 49px;
    padding: 0 12px 0 16px;
    border-bottom: 1px solid var(--line);
    background: var(--surface);
  }

  .brand {
    flex: none;
    gap: 9px;
    width: 202px;
    font-size: 18px;
    letter-spacing: -0.02em;
    text-decoration: none;
  }

  .vhost {
    gap: 8px;
    font-weight: 600;

    .hint {
      flex: none;
      font-weight: 400;
    }

    :global(.face) {
      display: block;
      align-content: center;
      min-width: 90px;
      overflow: hidden;
      text-overflow: ellipsis;
      white-space: nowrap;
    }
  }

  .user {
    max-width: 25vw;
    margin-right: 6px;
    font-size: 13px;
  }

  main {
    grid-column: 1 / -1;
  }

  h1 {
    font: inherit;
  }

  @media (width < 1000px) {
    .frame {
      grid-template: "header" auto "nav" auto "main" minmax(0, 1fr) / minmax(0, 1fr);
    }

    header {
      position: static;
      height: 54px;
      padding: 0 4px 0 12px;
    }

    .brand {
      width: auto;
      margin-right: 8px;
    }
  }

  @media (width < 700px) {
    header {
      gap: 0;
    }

    .brand b,
    .vhost .hint {
      display: none;
    }

    .vhost :global(.face) {
      min-width: 60px;
    }

    .user {
      gap: 3px;
      margin: 0 0 0 6px;
    }
  }
</style>
