import type { Broker } from '../../broker.ts';
import { Link } from '../../channel/link.ts';
import { ChannelMethods } from '../../channel/methods.ts';
import { engineOf } from '../../engine/engine-of.ts';
import type { PipeOptions } from '../../engine/pipe.ts';
import type { Ends } from '../../engine/transport.ts';
import { Message } from '../../message.ts';
import { closedBeforeDrained } from '../../shovel/mover.ts';
import type { Inspection } from '../../types/inspection.ts';
import type { ConsumeOptions } from '../../types/options.ts';
import { type Copy, copyOf, NO_BLOCK } from '../copies.ts';
import type { News } from '../protocol.ts';
import { Feed } from './feed.ts';
import { Relay } from './relay.ts';
import type { Route, Share, Shovels } from './shovels.ts';

/**
 * All that a tab can ask of the holder: a channel like the broker's own, and the methods that stand in for those that
 * take a function or give a message. A token is the tab's number for one of its consumers, sockets or shovels.
 */
export class Service extends ChannelMethods {
  readonly #broker: Broker;
  readonly #link: Link;
  readonly #shovels: Shovels;
  readonly #tell: (token: number, news: News) => void;
  readonly #feeds = new Map<number, Feed>();
  readonly #relays = new Map<number, Relay>();
  readonly #shares = new Map<number, Share>();

  constructor(broker: Broker, shovels: Shovels, tell: (token: number, news: News) => void) {
    const engine = engineOf(broker);
    const link = new Link(
      engine,
      engine.call((core) => core.openOwnChannel('/')),
    );
    super(link);
    this.#broker = broker;
    this.#link = link;
    this.#shovels = shovels;
    this.#tell = tell;
  }

  /** Does nothing. Like every answer, its own comes once all before it is stored. */
  barrier(): void {}

  inspect(part?: keyof Inspection): unknown {
    return part === undefined ? this.#broker.inspect() : this.#broker.inspect(part);
  }

  getCopy(...args: Parameters<ChannelMethods['get']>): Copy | undefined {
    const message = this.get(...args);
    return message && copyOf(message);
  }

  peekCopies(...args: Parameters<ChannelMethods['peek']>): [Copy, traceId: number][] {
    return this.peek(...args).map((message) => [copyOf(message), message.traceId]);
  }

  async requestCopy(...args: Parameters<ChannelMethods['request']>): Promise<Copy> {
    return copyOf(await this.request(...args));
  }

  /** `flags` are what that method takes after the message. */
  settle(how: 'ack' | 'nack' | 'reject', tag: number, ...flags: (boolean | undefined)[]): void {
    const message = new Message(NO_BLOCK, 0, NO_BLOCK.bytes, tag, false, {
      channel: this.#link,
      consumerTag: undefined,
    });
    this[how](message, ...(flags as []));
  }

  /** Nothing is sent until `allow`. For a stream it returns the time, which is where `'next'` began. */
  startFeed(token: number, queue: string, options: ConsumeOptions): { now: Date } | undefined {
    const onCancel = (): void => {
      this.#feeds.delete(token);
      this.#tell(token, { type: 'cancelled' });
    };
    const messages = this.messages(queue, { ...options, onCancel });
    this.#feeds.set(token, new Feed(messages, (copy) => this.#tell(token, { type: 'delivery', copy })));
    const isStream = this.#link.call((core) => core.inspectOne('queues', '/', queue))?.type === 'stream';
    return isStream ? { now: new Date(this.#broker.now()) } : undefined;
  }

  allow(token: number, total: number): void {
    this.#feeds.get(token)?.allow(total);
  }

  stopFeed(token: number): void {
    this.#feeds.get(token)?.close();
    this.#feeds.delete(token);
  }

  openSocket(token: number, options: PipeOptions, ends: Ends): boolean {
    const relay = new Relay(this.#link.engine, options, (news) => {
      if (news.type === 'end' || news.type === 'reset') this.#relays.delete(token);
      this.#tell(token, news);
    });
    const isOpen = relay.connect(ends);
    if (isOpen) this.#relays.set(token, relay);
    return isOpen;
  }

  writeSocket(token: number, next: Uint8Array | 'finish'): void {
    this.#relays.get(token)?.receive(next);
  }

  readSocket(token: number, length: number): void {
    this.#relays.get(token)?.read(length);
  }

  keepSocketAlive(token: number): void {
    this.#relays.get(token)?.keepAlive();
  }

  closeSocket(token: number): void {
    this.#relays.get(token)?.close();
    this.#relays.delete(token);
  }

  startShovel(token: number, route: Route): void {
    this.#shares.set(
      token,
      this.#shovels.share(route, (news) => this.#tell(token, news)),
    );
  }

  async drainShovel(token: number): Promise<void> {
    const share = this.#shares.get(token);
    if (!share) throw closedBeforeDrained();
    await share.drained();
  }

  async stopShovel(token: number): Promise<void> {
    const share = this.#shares.get(token);
    this.#shares.delete(token);
    await share?.close();
  }

  reportShovels(): void {
    for (const share of this.#shares.values()) share.report();
  }

  /** Takes no more messages for the tab, but cancels nothing, since that would delete an auto-delete queue. */
  pauseFeeds(): void {
    for (const feed of this.#feeds.values()) feed.allow(0);
  }

  /** Requeues what the tab holds, and deletes its exclusive queues. */
  leave(): void {
    for (const token of this.#relays.keys()) this.closeSocket(token);
    for (const token of this.#shares.keys()) this.stopShovel(token);
    if (!this.#link.isOpen) return;
    this.#link.call((core, id) => core.closeOwnChannel(id));
    this.#link.closed();
  }
}
