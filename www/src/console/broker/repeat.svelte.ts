// Keeping what is on show up to date, for as long as it is on show.
import { untrack } from 'svelte';
import { on } from 'svelte/events';
import { createSubscriber } from 'svelte/reactivity';
import { Refused, type Request } from './http.ts';
import { session } from './session.svelte.ts';

const trackVisibility = createSubscriber((update) => on(document, 'visibilitychange', update));

/**
 * Runs `step` again and again until the calling effect ends. It resolves with the milliseconds to wait. It starts
 * afresh after each of the user's changes. A tab that is out of sight asks the broker for nothing.
 */
export function repeat(step: (signal: AbortSignal) => Promise<number>): () => void {
  trackVisibility();
  void [session.changes, session.token];
  const stop = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  async function run(): Promise<void> {
    const wait = await step(stop.signal);
    if (!stop.signal.aborted) timer = setTimeout(run, wait);
  }
  if (!document.hidden) untrack(run);
  return () => {
    stop.abort();
    clearTimeout(timer);
  };
}

const PERIOD = 2000;
const TIMEOUT = 20_000;

/** The latest answer to a request, which is made again whenever `ask` gives another. */
export class Polled<Answer> {
  /** It stays while the broker cannot be reached, and goes if the broker refuses. */
  value = $state.raw<Answer>();
  error = $state.raw<unknown>();

  constructor(ask: () => [path: string[], query?: Request['query']] | undefined, period = PERIOD) {
    // As text, so that only another request is a change.
    const asked = $derived(JSON.stringify(ask()));
    $effect(() => {
      if (asked === undefined) return;
      const [path, query] = JSON.parse(asked);
      return repeat(async (stop) => {
        try {
          const value = await session.get<Answer>(path, {
            query,
            signal: AbortSignal.any([stop, AbortSignal.timeout(TIMEOUT)]),
          });
          if (!stop.aborted) [this.value, this.error] = [value, undefined];
          return period;
        } catch (error) {
          if (!stop.aborted) [this.value, this.error] = [error instanceof Refused ? undefined : this.value, error];
          return PERIOD;
        }
      });
    });
  }
}

export type Rights = Record<'configure' | 'write' | 'read', boolean>;

/** What the user's permissions allow for a queue or an exchange. */
export const rightsTo = (vhost: string, name: () => string): Polled<Rights> =>
  new Polled(() => [['live', vhost, 'rights', name()]], 5 * PERIOD);
