import type { ServerResponse } from 'node:http';
import { afterRealTime } from '#platform';
import type { TraceEvent } from '../../trace.ts';
import type { Call } from '../route.ts';
import { inSlices } from '../slices.ts';
import { stateLine } from './state.ts';

/** In milliseconds. */
const STATE_PERIOD = 1000;
/** A large topology is sent less often, so that describing it to all viewers takes at most this share of the time. */
const STATE_SHARE = 0.02;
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
  /** Events wait while a state is being written, which can take many turns. */
  #isInState = false;
  #cancelState: (() => void) | undefined;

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
    if (this.#isInState || !this.#isReady || this.#events.length + this.#dropped === 0) return;
    this.response.write(`{"type":"trace","every":${every},"dropped":${this.#dropped},"events":[${this.#events}]}\n`);
    this.#events = [];
    this.#length = this.#dropped = 0;
  }

  /** Sends the state now and then, until the user loses the right to it. */
  async start(countViewers: () => number): Promise<void> {
    try {
      const delay = Math.max(STATE_PERIOD, ((await this.#sendState()) * countViewers()) / STATE_SHARE);
      if (!this.response.writableEnded) this.#cancelState = afterRealTime(delay, () => this.start(countViewers));
    } catch {
      // The status has been sent, so the only way to refuse is to end the stream.
      this.stop();
    }
  }

  stop(): void {
    this.#cancelState?.();
    this.response.end();
  }

  /** Resolves with how many milliseconds of work it took. */
  async #sendState(): Promise<number> {
    const user = this.#call.logInAgain();
    user.requirePermissionsIn(this.#vhost);
    if (!this.#isReady) return 0;
    this.#isInState = true;
    const { rest, cost } = await inSlices(stateLine(this.#call, this.#vhost, user), this.response);
    if (!this.response.writableEnded) this.response.write(rest);
    this.#isInState = false;
    return cost;
  }
}
