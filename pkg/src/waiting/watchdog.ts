import type { Engine } from '../engine/engine.ts';
import { showBody, showMessage } from '../show.ts';
import type { TraceEvent } from '../trace.ts';
import type { QueueInfo } from '../types/inspection.ts';
import { holdingClients, runningHandlers, unfinishedWork } from './holders.ts';
import { showRefusals } from './refusals.ts';
import { Runaway } from './runaway.ts';
import { whileWaiting } from './timers.ts';

/** Under the five seconds that test runners give a test, so that the error which names the cause is the one shown. */
export const IDLE_TIMEOUT = 4000;
/** How often progress is looked for: at least so many times in the time-out, and at least this often. */
const LOOKS = 16;
const MAX_PERIOD = 100;
/** With no time-out given, one message that is delivered this often, in this long without progress, is a poison loop. */
const POISON_DELIVERIES = 12;
const POISON_TIME = 500;
/** The most messages whose deliveries are counted. */
const MAX_COUNTED = 10_000;
const MAX_LISTED = 10;
const UNCOUNTED =
  'That is past its delivery limit. From RabbitMQ 4.3, a reject counts toward that, and a nack does not.';

interface Repeated {
  /** Its latest delivery. */
  event: TraceEvent;
  times: number;
}

/** Fails an `idle` that gets nowhere, however busy it is, and says who is holding what. */
export class Watchdog {
  error: Error | undefined;
  readonly #engine: Engine;
  readonly #timeout: number | undefined;
  readonly #period: number;
  readonly #runaway: Runaway;
  readonly #stopLooking: () => void;
  /** How long there has been no progress, in milliseconds. */
  #stalled = 0;
  /** The deliveries in that time, by queue and message. */
  readonly #deliveries = new Map<string, Repeated>();

  constructor(engine: Engine, timeout: number | undefined) {
    this.#engine = engine;
    this.#timeout = timeout;
    this.#period = Math.min(Math.max((timeout ?? IDLE_TIMEOUT) / LOOKS, 1), MAX_PERIOD);
    this.#runaway = new Runaway(engine, 1);
    engine.waiting.add(this.#giveUp);
    this.#stopLooking = whileWaiting(this.#period, () => this.#look());
  }

  stop(): void {
    this.#engine.waiting.delete(this.#giveUp);
    this.#stopLooking();
    this.#endStall();
  }

  #look(): void {
    const engine = this.#engine;
    if (!engine.isOpen || this.error) return;
    // A timer that was cleared tells nobody.
    engine.activity.wake();
    if (this.#runaway.isProgressing(runningHandlers(engine).length + unfinishedWork(engine, IDLE_TIMEOUT).length)) {
      this.#endStall();
      return;
    }
    // Only now, since tracing slows the work down.
    if (this.#stalled === 0) engine.tracing.add(this.#countDelivery);
    this.#stalled += this.#period;
    const isPoison = this.#timeout === undefined && this.#stalled >= POISON_TIME && this.#isPoisonLoop();
    if (isPoison || this.#stalled >= (this.#timeout ?? IDLE_TIMEOUT)) this.#giveUp();
  }

  readonly #giveUp = (): void => {
    const why = this.#describeLoop() ?? this.#describeExpected() ?? this.#describeHandlers() ?? this.#describeClients();
    this.error = new Error(`idle() got nowhere in ${this.#stalled} ms, because of ${why}${showRefusals(this.#engine)}`);
    this.#engine.scheduler.halt();
    this.#engine.activity.wake();
  };

  #endStall(): void {
    if (this.#stalled > 0) this.#engine.tracing.remove(this.#countDelivery);
    this.#stalled = 0;
    this.#deliveries.clear();
  }

  readonly #countDelivery = (event: TraceEvent): void => {
    if (event.type !== 'delivered') return;
    const key = `${event.id} ${event.queue}`;
    const known = this.#deliveries.get(key);
    if (known) Object.assign(known, { event, times: known.times + 1 });
    else if (this.#deliveries.size < MAX_COUNTED) this.#deliveries.set(key, { event, times: 1 });
  };

  #mostRepeated(): Repeated | undefined {
    let most: Repeated | undefined;
    for (const each of this.#deliveries.values()) if (each.times > (most?.times ?? 0)) most = each;
    return most;
  }

  #isPoisonLoop(): boolean {
    const most = this.#mostRepeated();
    if (!most || most.times < POISON_DELIVERIES) return false;
    const queue = this.#queueOf(most.event);
    if (queue?.type === 'stream') return most.times >= POISON_DELIVERIES * queue.consumers;
    return this.#deliveryLimit(most) === undefined || this.#hasOutlastedLimit(most);
  }

  #queueOf({ vhost, queue }: TraceEvent): QueueInfo | undefined {
    return this.#engine.inspect('queues').find((each) => each.vhost === vhost && each.name === queue);
  }

  /** The limit that may yet end a message's redeliveries. */
  #deliveryLimit({ event }: Repeated): number | undefined {
    const limit = this.#queueOf(event)?.settings['delivery-limit']?.value;
    return event.redelivered && typeof limit === 'number' && limit >= 0 ? limit : undefined;
  }

  #hasOutlastedLimit(repeated: Repeated): boolean {
    return repeated.times > (this.#deliveryLimit(repeated) ?? Number.POSITIVE_INFINITY) + 1;
  }

  #describeLoop(): string | undefined {
    const most = this.#mostRepeated();
    const loop = this.#deliveries.size > 0 ? this.#runaway.describe() : undefined;
    if (!most || !loop) return undefined;
    const example = `${showMessage(most.event.message)}${most.times > 1 ? ` was delivered ${most.times} times` : ''}`;
    const uncounted = this.#hasOutlastedLimit(most) ? `\n${UNCOUNTED}` : '';
    return `${loop}:${list([example])}${uncounted}\nIf it does end, pass a longer { timeout }.`;
  }

  #describeHandlers(): string | undefined {
    const own = runningHandlers(this.#engine)
      .sort((one, other) => one.message.deliveryTag - other.message.deliveryTag)
      .map(({ receiver, message }) => {
        const delivery = `delivery ${message.deliveryTag}, with key '${message.routingKey}': ${showBody(message)}`;
        return `${consumer(receiver)} is holding ${delivery}`;
      });
    const intercepted = unfinishedWork(this.#engine, IDLE_TIMEOUT).map(({ deliveries, what }) => {
      const handlers = deliveries.map((event) => `${consumer(event)}, on ${showMessage(event.message)},`);
      return `${firstFew(handlers).join('\n  or ')}\n    is waiting for ${what}`;
    });
    const lines = [...own, ...new Set(intercepted)];
    if (lines.length === 0) return undefined;
    const onPurpose =
      intercepted.length > 0 ? ' If they wait for the test, give testBroker or intercept { grace: 0 }.' : '';
    return `handlers that have not settled:${list(lines)}\nIf they need longer, pass { timeout }.${onPurpose}`;
  }

  #describeExpected(): string | undefined {
    return [...this.#engine.expected].map(({ what }) => what)[0];
  }

  #describeClients(): string {
    const consumers = this.#engine.inspect('consumers').filter(({ unacked }) => unacked > 0);
    const held = holdingClients(this.#engine).flatMap(({ connection: { id, name } }) => {
      const holders = consumers.filter(({ connection }) => connection === id);
      const lines = holders.map((holder) => `${consumer(holder)} is holding ${holder.unacked} unacked, on ${name}`);
      return lines.length > 0 ? lines : `${name} is holding a message from a get, or from a consumer since cancelled`;
    });
    const connected = this.#engine.sockets.peers().map(({ name }) => `${name} is connected`);
    const hint =
      held.length > 0 ? '\nIf they keep messages on purpose, give listen or intercept a short { grace }.' : '';
    return `clients that have not gone quiet:${list(held.length > 0 ? held : connected)}${hint}`;
  }
}

function consumer({ consumerTag, queue }: { consumerTag?: string; queue?: string }): string {
  return `${consumerTag === undefined ? 'a get' : `consumer '${consumerTag}'`} of queue '${queue}'`;
}

function firstFew(lines: string[]): string[] {
  return lines.length > MAX_LISTED ? [...lines.slice(0, MAX_LISTED), `${lines.length - MAX_LISTED} more`] : lines;
}

function list(lines: string[]): string {
  return firstFew(lines)
    .map((line) => `\n  ${line}`)
    .join('');
}
