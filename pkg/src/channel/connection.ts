import * as check from '../check.ts';
import type { Engine } from '../engine/engine.ts';
import { type BrokerError, closedError } from '../errors.ts';
import type { ConnectOptions } from '../types/options.ts';
import { Link } from './link.ts';
import { ChannelMethods } from './methods.ts';

/** A channel that behaves as RabbitMQ's do: a refusal throws and closes it. */
export class Channel extends ChannelMethods {
  readonly #link: Link;
  /** Resolves when the channel has closed, with the refusal that closed it, if one did. */
  readonly closed: Promise<BrokerError | undefined>;

  /** @internal */
  constructor(link: Link) {
    super(link);
    this.#link = link;
    this.closed = new Promise((resolve) => link.onClose.add(resolve));
  }

  /** Cancels its consumers and requeues what it has not acknowledged. Closing it again is harmless. */
  close(): void {
    if (!this.#link.isOpen) return;
    this.#link.call((core, id) => core.closeChannel(id));
    this.#link.closed();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

/** A user's connection to a vhost, in this process. */
export class Connection {
  readonly #engine: Engine;
  readonly #id: number;
  readonly #links = new Set<Link>();
  #closedBy: BrokerError | undefined;
  #onClosed!: (error?: BrokerError) => void;
  /** Resolves when the connection has closed, with the refusal that closed it, if one did. */
  readonly closed = new Promise<BrokerError | undefined>((resolve) => {
    this.#onClosed = resolve;
  });

  /** @internal One that `isManagement` carries a request of the management API, and limits do not count it. */
  constructor(engine: Engine, options: ConnectOptions | undefined, isManagement = false) {
    const checks = { vhost: check.name, username: check.name, password: check.secret };
    const { vhost = '/', username = 'guest', password = 'guest' } = check.options(options, checks);
    this.#engine = engine;
    this.#id = engine.call((core) => core.connect(vhost, username, password, isManagement));
    engine.deliveries.connections.set(this.#id, (error) => engine.tellDisconnected(() => this.#end(error)));
  }

  get #isOpen(): boolean {
    return this.#engine.isOpen && this.#engine.boundary.wasm.core.isConnected(this.#id);
  }

  /** Opens a channel. */
  channel(): Channel {
    if (!this.#isOpen) throw closedError('connection', this.#closedBy);
    const link = new Link(
      this.#engine,
      this.#engine.call((core) => core.openChannel(this.#id)),
    );
    this.#links.add(link);
    link.onClose.add(() => this.#links.delete(link));
    return new Channel(link);
  }

  /** Closes its channels and deletes its exclusive queues. Closing it again is harmless. */
  close(): void {
    if (!this.#isOpen) return;
    this.#engine.call((core) => core.closeConnection(this.#id));
    this.#end(undefined);
  }

  #end(error: BrokerError | undefined): void {
    this.#closedBy = error;
    this.#engine.deliveries.connections.delete(this.#id);
    for (const link of this.#links) link.closed(error);
    this.#onClosed(error);
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
