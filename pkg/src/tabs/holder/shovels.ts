import type { Broker } from '../../broker.ts';
import type { Settings } from '../../shovel/options.ts';
import { type Shovel, startShovel } from '../../shovel/shovel.ts';
import { WEB_HOST } from '../../shovel/web-socket.ts';
import { packError } from '../errors.ts';
import type { News } from '../protocol.ts';

export type Route = Omit<Settings, 'onError'>;

interface Running {
  readonly shovel: Shovel;
  readonly users: Set<(news: News) => void>;
}

/** One tab's share in a shovel. */
export interface Share {
  /** Tells the tab how far the shovel has got since the share began, if that has changed. */
  report(): void;
  drained(): Promise<void>;
  close(): Promise<void>;
}

/** The same for the same options, in whatever order they were written. */
const keyOf = (route: Route): string =>
  JSON.stringify(route, Object.keys({ ...route, ...route.from, ...route.to }).sort());

/** The tabs' shovels. Those with the same options are one, or they would compete for the queue and break its order. */
export class Shovels {
  readonly #broker: Broker;
  readonly #running = new Map<string, Running>();

  constructor(broker: Broker) {
    this.#broker = broker;
  }

  share(route: Route, tell: (news: News) => void): Share {
    const key = keyOf(route);
    const running = this.#running.get(key) ?? this.#start(route);
    const { shovel, users } = running;
    this.#running.set(key, running);
    users.add(tell);
    const before = shovel.moved;
    let told = { moved: 0, isRunning: false };
    const report = (): void => {
      const now = { moved: shovel.moved - before, isRunning: shovel.state === 'running' };
      if (now.moved !== told.moved || now.isRunning !== told.isRunning) tell({ type: 'progress', ...now });
      told = now;
    };
    return {
      report,
      drained: () => shovel.drained().then(report),
      close: async () => {
        users.delete(tell);
        if (users.size === 0) {
          this.#running.delete(key);
          await shovel.close();
        }
        report();
      },
    };
  }

  #start(route: Route): Running {
    const users: Running['users'] = new Set();
    const onError = (error: Error): void => {
      for (const tell of users) tell({ type: 'failure', error: packError(error) });
    };
    return { users, shovel: startShovel(this.#broker, { ...route, onError }, WEB_HOST) };
  }
}
