<script lang="ts">
  import type { LucideIcon } from '@lucide/svelte';
  import Cable from '@lucide/svelte/icons/cable';
  import Cog from '@lucide/svelte/icons/cog';
  import FileBraces from '@lucide/svelte/icons/file-braces';
  import Flask from '@lucide/svelte/icons/flask-conical';
  import Gauge from '@lucide/svelte/icons/gauge';
  import Layers from '@lucide/svelte/icons/layers';
  import Rows from '@lucide/svelte/icons/rows-3';
  import Ruler from '@lucide/svelte/icons/ruler';
  import Scroll from '@lucide/svelte/icons/scroll-text';
  import Server from '@lucide/svelte/icons/server';
  import Shovel from '@lucide/svelte/icons/shovel';
  import Shuffle from '@lucide/svelte/icons/shuffle';
  import TriangleAlert from '@lucide/svelte/icons/triangle-alert';
  import Users from '@lucide/svelte/icons/users';
  import Workflow from '@lucide/svelte/icons/workflow';
  import { PLAYGROUND } from '../design/link.ts';
  import { roughly } from '../text/format.ts';
  import { address, PAGES, type Page } from './address.svelte.ts';
  import { getPlace } from './place.ts';
  import { w } from './text/words.ts';

  const ICONS: Record<Page, LucideIcon> = {
    overview: Gauge,
    queues: Layers,
    exchanges: Shuffle,
    connections: Cable,
    channels: Rows,
    consumers: Cog,
    graph: Workflow,
    problems: TriangleAlert,
    policies: Scroll,
    shovels: Shovel,
    limits: Ruler,
    users: Users,
    vhosts: Server,
    definitions: FileBraces,
  };
  const COUNTED = ['queues', 'exchanges', 'connections', 'channels', 'consumers'] as const;

  const place = getPlace();
  const { rows, isLost } = $derived(place.watch);
  const state = $derived(isLost ? 'lost' : rows ? 'live' : place.watch.refusal ? 'refused' : 'connecting');
  let list: HTMLElement;

  // On a narrow screen the pages are a strip that scrolls.
  $effect(() => {
    void address.page;
    const current = list.querySelector<HTMLElement>('[aria-current]');
    list.scrollTo({ left: (current?.offsetLeft ?? 0) - list.clientWidth / 3 });
  });
</script>

<nav>
  <ul bind:this={list}>
    {#each PAGES.filter((page) => place.mayOpen(page)) as page (page)}
      {const Icon = $derived(ICONS[page])}
      {const counted = $derived(COUNTED.find((each) => each === page))}
      <li class={{ apart: page === 'graph' || page === 'policies' }}>
        <a class="row" href={place.href(page)} aria-current={address.page === page ? 'page' : undefined}>
          <Icon size={16} aria-hidden="true" /><span class="grow">{w().pages[page]}</span>
          {#if counted && rows}
            <span class="hint" aria-hidden="true">{roughly(rows[counted].length)}</span>
          {/if}
        </a>
      </li>
    {/each}
    <li class="apart">
      <a class="row" href={PLAYGROUND} title={w().playgroundHint}>
        <Flask size={16} aria-hidden="true" />{w().playground}
      </a>
    </li>
  </ul>
  <p
    class="row hint state"
    role="status"
    data-level={{ live: 'good', connecting: 'advice' }[state as string] ?? 'error'}
  >
    <span class="swatch"></span><span>{w().states[state]}</span>
  </p>
</nav>

<style>
  nav {
    position: sticky;
    top: 49px;
    display: flex;
    flex-direction: column;
    grid-area: nav;
    justify-content: space-between;
    height: calc(100dvh - 49px);
    padding: 12px 10px;
    overflow-y: auto;
    border-right: 1px solid var(--line);
    background: var(--surface);
  }

  a {
    gap: 10px;
    height: var(--target);
    padding: 0 10px;
    border-radius: 8px;
    font-size: 13.5px;
    text-decoration: none;
    white-space: nowrap;
    outline-offset: -2px;

    &:hover {
      background: var(--sunken);
    }

    &[aria-current] {
      background: color-mix(in srgb, var(--accent) 8%, var(--surface));
      color: var(--accent);
      font-weight: 600;
    }
  }

  .hint {
    font-weight: 400;
    font-variant-numeric: tabular-nums;
  }

  .apart {
    margin-top: 9px;
    padding-top: 9px;
    border-top: 1px solid var(--line);
  }

  .state {
    flex: none;
    gap: 8px;
    padding: 10px 10px 2px 13px;
  }

  .swatch {
    background: var(--tone);
  }

  @media (width < 1000px) {
    nav {
      position: static;
      flex-direction: row;
      height: auto;
      padding: 0;
      border-right: 0;
      border-bottom: 1px solid var(--line);
    }

    ul {
      position: relative;
      display: flex;
      padding: 4px 6px;
      overflow-x: auto;
    }

    a {
      gap: 6px;
    }

    .apart {
      margin: 0;
      padding: 0;
      border: 0;
    }

    .state {
      padding: 0 12px;
      border-left: 1px solid var(--line);
    }
  }
</style>
