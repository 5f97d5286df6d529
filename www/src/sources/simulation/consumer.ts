import { BrokerError, type Channel, type Connection, type ConsumeOptions, type Message } from 'leveret';
import { toFields } from '../../design/json.ts';
import { nodeId } from '../../design/kinds.ts';
import { type ConsumerSpec, REPLY_PREFIX, RESTART_TIME } from '../../design/schema.ts';
import type { ConsumerNode } from '../nodes.ts';

const NEVER = Number.POSITIVE_INFINITY;
/** Work always takes some time, or a consumer that requeues would stop the clock. */
const MIN_WORK_TIME = 0.01;

export function consumeOptions(spec: ConsumerSpec): ConsumeOptions {
  return {
    consumerTag: spec.name,
    prefetch: spec.prefetch,
    noAck: spec.behaviour === 'noAck',
    arguments: toFields(spec.arguments),
  };
}

/** Works on one message at a time. Its handler only takes messages in, and `run` finishes them when they are due. */
export class Consumer {
  readonly connection: Connection;
  /** When it next finishes a message or subscribes. */
  due = NEVER;
  spec: ConsumerSpec;
  readonly #now: () => number;
  #channel: Channel | undefined;
  #inbox: Message[] = [];
  #held = 0;
  #done = 0;
  /** Grows by `failures` with each message, so that exactly that percentage fail. */
  #risk = 50;
  #hasCrashed = false;
  #refusal: Error | undefined;

  constructor(spec: ConsumerSpec, connection: Connection, now: () => number) {
    this.spec = spec;
    this.connection = connection;
    this.#now = now;
  }

  /** Subscribes again only if it must, because that requeues what it holds. */
  follow(spec: ConsumerSpec, hasNewQueue: boolean): void {
    const terms = (of: ConsumerSpec) =>
      JSON.stringify([of.queue, of.behaviour === 'hold', of.behaviour === 'noAck', of.prefetch, of.arguments]);
    const isSame = terms(spec) === terms(this.spec) && !hasNewQueue;
    const isIdle = !this.#channel && this.due === NEVER;
    this.spec = spec;
    if (isIdle || !isSame) this.restart(isIdle ? spec.joinsAfter : 0);
    else if (this.#inbox.length > 0) this.due = Math.min(this.due, this.#now() + this.#workTime);
  }

  restart(after: number): void {
    this.stop();
    this.#refusal = undefined;
    if (this.spec.queue !== null) this.due = this.#now() + after;
  }

  stop(): void {
    this.#channel?.close();
    this.#channel = undefined;
    this.#inbox = [];
    this.#held = 0;
    this.due = NEVER;
  }

  run(now: number): void {
    try {
      while (this.due <= now) {
        if (this.#channel) this.#finish(this.#channel);
        else this.#subscribe();
      }
    } catch (error) {
      if (!(error instanceof BrokerError)) throw error;
      this.stop();
      this.#refusal = error;
    }
  }

  get #workTime(): number {
    return Math.max(this.spec.workTime, MIN_WORK_TIME);
  }

  #subscribe(): void {
    this.due = NEVER;
    this.#hasCrashed = false;
    const channel = this.connection.channel();
    this.#channel = channel;
    const onCancel = () => this.#channel === channel && this.stop();
    channel.consume(this.spec.queue as string, this.#receive, { ...consumeOptions(this.spec), onCancel });
  }

  readonly #receive = (message: Message): void => {
    if (this.spec.behaviour === 'hold') this.#held++;
    else if (this.#inbox.push(message) === 1) this.due = this.#now() + this.#workTime;
  };

  #finish(channel: Channel): void {
    const { behaviour, requeue } = this.spec;
    const message = this.#inbox.shift() as Message;
    this.due = this.#inbox.length > 0 ? this.due + this.#workTime : NEVER;
    if (behaviour === 'crash' && this.#fails()) {
      this.restart(RESTART_TIME);
      this.#hasCrashed = true;
    } else if (behaviour === 'reject' || (behaviour === 'fail' && this.#fails())) {
      channel.reject(message, requeue);
    } else {
      if (behaviour === 'reply' && message.properties.replyTo) channel.reply(message, REPLY_PREFIX + message.text());
      if (behaviour !== 'noAck') channel.ack(message);
      this.#done++;
    }
  }

  #fails(): boolean {
    this.#risk += this.spec.failures;
    const fails = this.#risk >= 100;
    this.#risk %= 100;
    return fails;
  }

  get node(): ConsumerNode {
    const { name, queue, prefetch, workTime, behaviour } = this.spec;
    return {
      kind: 'consumer',
      id: nodeId('consumer', name),
      name,
      queue,
      workTime,
      prefetch: behaviour === 'noAck' ? 0 : prefetch,
      holding: this.#inbox.length + this.#held,
      done: this.#done,
      status: this.#channel ? undefined : this.#hasCrashed ? 'crashed' : 'away',
      refusal: this.#refusal,
    };
  }
}
