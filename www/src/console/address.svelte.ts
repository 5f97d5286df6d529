// A page's address is `#/VHOST/PAGE/NAME?options`. It is a fragment, so that no name in it is ever taken for a path.
import { isOfPlayground } from '../design/link.ts';

export const PAGES = [
  'overview',
  'queues',
  'exchanges',
  'connections',
  'channels',
  'consumers',
  'graph',
  'problems',
  'policies',
  'shovels',
  'limits',
  'users',
  'vhosts',
  'definitions',
] as const;

export type Page = (typeof PAGES)[number];

function decode(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    // Someone has typed a name with a bare `%`.
    return segment;
  }
}

class Address {
  #hash = $state(location.hash);
  readonly #path = $derived(this.#hash.split('?')[0] ?? '');
  readonly #segments = $derived(this.#path.split('/').slice(1).map(decode));
  readonly #options = $derived(new URLSearchParams(this.#hash.slice(this.#path.length)));

  readonly vhost = $derived(this.#segments[0] || undefined);
  readonly page: Page = $derived(PAGES.find((page) => page === this.#segments[1]) ?? 'overview');
  readonly name = $derived(this.#segments[2] || undefined);

  constructor() {
    addEventListener('hashchange', () => {
      if (!isOfPlayground(location.hash)) this.#hash = location.hash;
    });
  }

  option(key: string): string {
    return this.#options.get(key) ?? '';
  }

  setOption(key: string, value: string): void {
    const options = new URLSearchParams(this.#options);
    if (value) options.set(key, value);
    else options.delete(key);
    this.replace(`${this.#path || '#/'}${options.size > 0 ? `?${options}` : ''}`);
  }

  /** Adds nothing to the browser's history. */
  replace(href: string): void {
    history.replaceState(null, '', href);
    this.#hash = location.hash;
  }
}

export const address = new Address();

export const hrefOf = (vhost: string, page: Page, name?: string): string =>
  `#/${[vhost, page, ...(name === undefined ? [] : [name])].map(encodeURIComponent).join('/')}`;
