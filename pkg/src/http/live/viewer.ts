import type { ServerResponse } from 'node:http';
import type { TraceEvent } from '../../trace.ts';
import type { Inspection } from '../../types/inspection.ts';
import type { Call } from '../route.ts';
import { sum } from '../totals.ts';
import type { User } from '../user.ts';

/** The most characters of events in one line. The rest are dropped. */
const MAX_LINE = 256 * 1024;

/** One open live view. While its socket is full it is sent nothing, so it holds a line at most. */
export class Viewer {
  readonly response: ServerResponse;
  readonly #call: Call<object>;
  readonly #vhost: string;
  #events: string[] = [];
  #length = 0;
  #dropped = 0;

  constructor(call: Call<object>, vhost: string, response: ServerResponse) {
    this.response = response;
    this.#call = call;
    this.#vhost = vhost;
  }

  get #isReady(): boolean {
    return !this.response.writableNeedDrain && !this.response.writableEnded;
  }

  /** `toJson` is called only if the event is kept. */
  hear({ vhost, queue, message }: TraceEvent, toJson: () => string): void {
    if (vhost !== this.#vhost) return;
    const { engine, user } = this.#call;
    // Who may read an exchange could bind to it. Nobody can bind to the default one, where the key names a queue.
    const name = queue ?? (message.exchange || message.routingKey);
    if (!engine.boundary.wasm.core.permits(user.name, vhost, 'read', name)) return;
    if (this.#isReady && this.#length < MAX_LINE) {
      const json = toJson();
      this.#events.push(json);
      this.#length += json.length;
    } else {
      this.#dropped++;
    }
  }

  sendEvents(every: number): void {
    if (!this.#isReady || this.#events.length + this.#dropped === 0) return;
    this.response.write(`{"type":"trace","every":${every},"dropped":${this.#dropped},"events":[${this.#events}]}\n`);
    this.#events = [];
    this.#length = this.#dropped = 0;
  }

  /** Or ends the stream, if the user has lost the right to it. */
  sendState(inspect: () => Inspection): void {
    const user = this.#currentUser();
    if (!user?.hasPermissionsIn(this.#vhost)) {
      this.response.end();
    } else if (this.#isReady) {
      this.response.write(`${JSON.stringify({ type: 'state', inspection: narrow(inspect(), this.#vhost, user) })}\n`);
    }
  }

  #currentUser(): User | undefined {
    try {
      return this.#call.logInAgain();
    } catch {
      return undefined;
    }
  }
}

function narrow(all: Inspection, vhost: string, user: User): Inspection {
  const here = <T extends { vhost: string }>(items: T[]): T[] => items.filter((item) => item.vhost === vhost);
  const [exchanges, queues] = [here(all.exchanges), here(all.queues)];
  const connections = here(all.connections).filter((each) => user.seesConnection(each));
  const ids = new Set(connections.map(({ id }) => id));
  return {
    totals: {
      ...all.totals,
      published: sum(exchanges, ({ published }) => published),
      ready: sum(queues, ({ ready }) => ready),
      unacked: sum(queues, ({ unacked }) => unacked),
    },
    vhosts: all.vhosts.filter(({ name }) => name === vhost),
    exchanges,
    queues,
    bindings: here(all.bindings),
    connections,
    channels: all.channels.filter(({ connection }) => ids.has(connection)),
    consumers: here(all.consumers),
  };
}
