import type { ServerResponse } from 'node:http';
import { afterRealTime } from '#platform';
import type { TraceEvent } from '../../trace.ts';
import { statusOf } from '../lookup.ts';
import type { Call } from '../route.ts';
import { checkVhost } from '../scope.ts';
import { inSlices } from '../slices.ts';
import type { User } from '../user.ts';
import { stateLine } from './state.ts';

/** In milliseconds. */
const STATE_PERIOD = 1000;
/** A large topology is sent less often, so that describing it to all viewers takes at most this share of the time. */
const STATE_SHARE = 0.02;
/** The share while the broker has fewer publishes a second than `BUSY`, and so has time to spare. */
const QUIET_STATE_SHARE = 0.1;
const BUSY = 100;
/** The most characters of events in one line. The rest are dropped. */
const MAX_LINE = 256 * 1024;

/** One open stream. While its socket is full it is sent nothing, so it holds a line at most. */
export class Viewer {
  readonly response: ServerResponse;
  readonly wantsTrace: boolean;
  readonly #wantsPulse: boolean;
  readonly #call: Call<object>;
  readonly #vhost: string;
  #events: string[] = [];
  #length = 0;
  #dropped = 0;
  /** Events wait while a state is being written, which can take many turns. */
  #isInState = false;
  /** The milliseconds of work that the last state took, and of waiting since. */
  #cost = 0;
  #waited = 0;
  /** How many publishes the broker had had at the last tick. */
  #published = 0;
  #cancelTick: (() => void) | undefined;

  constructor(call: Call<object>, vhost: string, response: ServerResponse) {
    this.response = response;
    this.wantsTrace = call.query.get('trace') !== 'false';
    this.#wantsPulse = call.query.get('pulse') === 'true';
    this.#call = call;
    this.#vhost = vhost;
  }

  get #isReady(): boolean {
    return !this.response.writableNeedDrain && !this.response.writableEnded;
  }

  /** `toJson` is called only if the event is kept. */
  hear({ vhost, queue, message }: TraceEvent, toJson: () => string): void {
    if (!this.wantsTrace || vhost !== this.#vhost) return;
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
      await this.#tick(countViewers());
      if (!this.response.writableEnded) this.#cancelTick = afterRealTime(STATE_PERIOD, () => this.start(countViewers));
    } catch {
      // The status has been sent, so the only way to refuse is to end the stream.
      this.stop();
    }
  }

  stop(): void {
    this.#cancelTick?.();
    this.response.end();
  }

  async #tick(viewers: number): Promise<void> {
    const user = this.#call.logInAgain();
    checkVhost({ ...this.#call, user }, this.#vhost);
    const { now, published, alarm, memoryUsed, memoryLimit } = statusOf(this.#call);
    const share = published - this.#published < BUSY ? QUIET_STATE_SHARE : STATE_SHARE;
    this.#published = published;
    this.#waited += STATE_PERIOD;
    if (!this.#isReady) return;
    if (this.#waited * share >= this.#cost * viewers) await this.#sendState(user);
    else if (this.#wantsPulse) {
      this.response.write(`${JSON.stringify({ type: 'pulse', totals: { now, alarm, memoryUsed, memoryLimit } })}\n`);
    }
  }

  async #sendState(user: User): Promise<void> {
    this.#isInState = true;
    const { rest, cost } = await inSlices(stateLine(this.#call, this.#vhost, user), this.response);
    if (!this.response.writableEnded) this.response.write(rest);
    [this.#isInState, this.#cost, this.#waited] = [false, cost, 0];
  }
}
