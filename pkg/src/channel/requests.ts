import * as check from '../check.ts';
import { closedError } from '../errors.ts';
import { Message } from '../message.ts';
import type { Body, PublishOptions, RequestOptions } from '../types/message.ts';
import type { ConsumeOptions } from '../types/options.ts';
import type { Link } from './link.ts';

const REPLY_TO = 'amq.rabbitmq.reply-to';
const DEFAULT_TIMEOUT = 30_000;

/** What it takes of a channel to make a request. */
interface Requester {
  publish(exchange: string, routingKey: string, body: Body, options: PublishOptions): unknown;
  consume(queue: string, handler: (reply: Message) => unknown, options: ConsumeOptions): unknown;
}

/** The routing key and the options that make a publish the reply to `request`. */
export function addressReply(request: Message, options: PublishOptions = {}): [string, PublishOptions] {
  if (Message.channelOf(request) === false) throw check.wrongType('message', 'a delivered message', request);
  const { replyTo, correlationId } = request.properties;
  if (replyTo === undefined) throw new TypeError('message has no replyTo property to reply to');
  check.record(options, 'options');
  return [replyTo, { ...options, correlationId: options.correlationId ?? correlationId }];
}

/** A channel's requests that wait for their replies, which come by direct reply-to. */
export class Requests {
  readonly #channel: Requester;
  readonly #link: Link;
  /** By correlation id. */
  readonly #waiting = new Map<string, (outcome: Message | Error) => void>();
  #sent = 0;

  constructor(channel: Requester, link: Link) {
    this.#channel = channel;
    this.#link = link;
    channel.consume(REPLY_TO, (reply) => this.#waiting.get(reply.properties.correlationId ?? '')?.(reply), {
      noAck: true,
    });
    link.onClose.add((error) => {
      for (const settle of this.#waiting.values()) settle(error ?? closedError('channel'));
    });
  }

  send(exchange: string, routingKey: string, body: Body, options: RequestOptions = {}): Promise<Message> {
    check.record(options, 'options');
    // Mandatory, so that a request that reaches no queue fails now and not at its time-out.
    const { timeout = DEFAULT_TIMEOUT, correlationId = `request-${++this.#sent}`, mandatory = true, ...rest } = options;
    check.delay(timeout, 'timeout');
    if ('replyTo' in rest && rest.replyTo !== undefined) throw new TypeError('a request sets replyTo itself');
    if (this.#waiting.has(correlationId))
      throw new TypeError(`correlationId '${correlationId}' is in use by another request`);
    this.#channel.publish(exchange, routingKey, body, { ...rest, mandatory, correlationId, replyTo: REPLY_TO });

    return new Promise((resolve, reject) => {
      const settle = (outcome: Message | Error): void => {
        this.#waiting.delete(correlationId);
        cancelTimeout();
        if (outcome instanceof Error) reject(outcome);
        else resolve(outcome);
      };
      const cancelTimeout = this.#link.engine.clock.after(timeout, () => {
        const error = new Error(`the request to '${routingKey}' timed out: no reply came within ${timeout} ms`);
        settle(Object.assign(error, { name: 'TimeoutError' }));
      });
      this.#waiting.set(correlationId, settle);
    });
  }
}
