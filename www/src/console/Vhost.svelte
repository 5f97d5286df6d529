<!-- One vhost: its pages, and what must be seen on all of them. -->
<script lang="ts">
  import { type Component, untrack } from 'svelte';
  import { keepFocus } from '../forms/focus.ts';
  import Prose from '../forms/Prose.svelte';
  import { code } from '../text/phrases.ts';
  import { address, type Page } from './address.svelte.ts';
  import type { Account } from './broker/session.svelte.ts';
  import Nav from './Nav.svelte';
  import Channel from './pages/Channel.svelte';
  import Channels from './pages/Channels.svelte';
  import Connection from './pages/Connection.svelte';
  import Connections from './pages/Connections.svelte';
  import Consumers from './pages/Consumers.svelte';
  import Definitions from './pages/Definitions.svelte';
  import Exchange from './pages/Exchange.svelte';
  import Exchanges from './pages/Exchanges.svelte';
  import Limits from './pages/Limits.svelte';
  import Overview from './pages/Overview.svelte';
  import Policies from './pages/Policies.svelte';
  import Problems from './pages/Problems.svelte';
  import Queue from './pages/Queue.svelte';
  import Queues from './pages/Queues.svelte';
  import Shovels from './pages/Shovels.svelte';
  import Topology from './pages/Topology.svelte';
  import User from './pages/User.svelte';
  import Users from './pages/Users.svelte';
  import Vhosts from './pages/Vhosts.svelte';
  import { type PageProps, Place, setPlace } from './place.ts';
  import { w } from './text/words.ts';

  type View = Component<PageProps> | Component<Record<string, never>>;

  /** Each page and, if its rows have pages of their own, that of one row. */
  const VIEWS: Record<Page, [list: View, one?: View]> = {
    overview: [Overview],
    queues: [Queues, Queue],
    exchanges: [Exchanges, Exchange],
    connections: [Connections, Connection],
    channels: [Channels, Channel],
    consumers: [Consumers],
    graph: [Topology],
    problems: [Problems],
    policies: [Policies],
    shovels: [Shovels],
    limits: [Limits],
    users: [Users, User],
    vhosts: [Vhosts],
    definitions: [Definitions],
  };

  const props: { vhost: string; account: Account } = $props();
  const vhost = untrack(() => props.vhost);
  const place = setPlace(new Place(vhost, () => props.account));
  const { rows, pulse, refusal, isLost } = $derived(place.watch);
  const { page, name } = $derived(address);
  const Shown = $derived(((name !== undefined && VIEWS[page][1]) || VIEWS[page][0]) as Component<PageProps>);
  let main: HTMLElement;

  // The keyboard and the eye start each page at its top.
  $effect(() => {
    void [page, name];
    if (!document.activeElement?.closest('header')) main.focus({ preventScroll: true });
    scrollTo(0, 0);
  });
</script>

<Nav />
<main tabindex="-1" class={{ stale: isLost }} bind:this={main} {@attach keepFocus('h1')}>
  {#if isLost || pulse?.alarm}
    <p class="callout" data-level="error" role="alert">{isLost ? w().lost : pulse?.alarm && w().alarms[pulse.alarm]}</p>
  {/if}
  {#if !place.mayOpen(page)}
    <h1 class="nothing">{w().notForYou}</h1>
  {:else if rows}
    {#key JSON.stringify([page, name])}
      <Shown {rows} name={name ?? ''} />
    {/key}
  {:else if refusal}
    <h1 class="nothing"><Prose text={(refusal.status === 404 ? w().noSuchVhost : w().vhostRefused)(code(vhost))} /></h1>
  {:else}
    <h1 class="nothing">{w().loading}</h1>
  {/if}
</main>

<style>
  main {
    display: flex;
    flex-direction: column;
    grid-area: main;
    gap: 16px;
    padding: 20px 24px 32px;
    outline: 0;
  }

  h1 {
    font: inherit;
  }

  .callout {
    position: sticky;
    top: 57px;
    z-index: 9;
    font-weight: 600;
  }

  .stale > :global(:not(.callout)) {
    filter: grayscale(1);
  }

  @media (width < 1000px) {
    main {
      gap: 12px;
      padding: 14px 12px 24px;
    }

    .callout {
      top: 8px;
    }
  }
</style>
