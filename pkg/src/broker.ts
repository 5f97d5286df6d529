import { Connection } from './channel/connection.ts';
import { Link } from './channel/link.ts';
import { ChannelMethods } from './channel/methods.ts';
import * as check from './check.ts';
import { parseDefinitions } from './definitions.ts';
import { Engine } from './engine/engine.ts';
import { ENGINE } from './engine/engine-of.ts';
import type { Listener } from './engine/error-route.ts';
import { startEmpty, startFromSnapshot, startFromStorage } from './engine/start.ts';
import { Faults } from './faults.ts';
import { type HistoryFilter, matcherFor, type TraceEvent } from './trace.ts';
import type { Definitions, Inspection } from './types/inspection.ts';
import type { LogEvent } from './types/log.ts';
import type {
  BrokerOptions,
  ConnectOptions,
  Permissions,
  Policy,
  TopicPermissions,
  VhostOptions,
} from './types/options.ts';
import { advance } from './waiting/advance.ts';
import { flush } from './waiting/flush.ts';
import { idle } from './waiting/idle.ts';

export interface BrokerEvents {
  /** What a handler threw while no `flush` or `idle` was under way, or a failure of storage or of the broker itself. */
  error: unknown;
  trace: TraceEvent;
  /** Connections, refusals with their causes, alarms and failures: what the `leveret` command logs. */
  log: LogEvent;
}

const PARTS = [
  'totals',
  'vhosts',
  'exchanges',
  'queues',
  'bindings',
  'connections',
  'channels',
  'consumers',
  'shovels',
] as const;
/** The last moment that a `Date` can hold. */
const MAX_TIME = 8.64e15;
const tags = check.listOf(check.name);
const eventName = check.oneOf('error', 'trace', 'log');

function parameterKey(component: string, name: string, options: { vhost?: string } | undefined) {
  const { vhost = '/' } = check.options(options, { vhost: check.name });
  return { vhost, component: check.name(component, 'component'), name: check.name(name, 'name') };
}

function ownLink(engine: Engine, vhost: string): Link {
  return new Link(
    engine,
    engine.call((core) => core.openOwnChannel(vhost)),
  );
}

/**
 * A message broker that behaves as RabbitMQ does, in this process.
 *
 * It has every channel method itself, as an administrator of the vhost `/`. A refusal there throws and closes nothing.
 *
 * @example
 * const broker = new Broker();
 * broker.declareQueue('jobs');
 * broker.consume('jobs', (message) => broker.ack(message));
 * broker.sendToQueue('jobs', 'hello');
 * await broker.idle();
 */
export class Broker extends ChannelMethods {
  /** Makes things go wrong on purpose. */
  readonly faults: Faults;
  readonly #engine: Engine;
  readonly #hasHistory: boolean;
  readonly #vhosts = new Map<string, ChannelMethods>([['/', this]]);

  constructor(options?: BrokerOptions);
  /** @internal */
  constructor(options: BrokerOptions | undefined, engine: Engine);
  constructor(options?: BrokerOptions, started?: Engine) {
    const engine = started instanceof Engine ? started : startEmpty(options);
    super(ownLink(engine, '/'));
    this.#engine = engine;
    this.#hasHistory = Boolean(options?.history);
    this.faults = new Faults(engine);
    if (options?.definitions !== undefined) this.importDefinitions(options.definitions);
  }

  /**
   * A broker whose durable parts survive a crash. Here `publish` defaults to `persistent: true`.
   *
   * @param location A directory in Node, or the name of an IndexedDB database in a browser.
   */
  static async open(location: string, options?: BrokerOptions): Promise<Broker> {
    return Broker.around(await startFromStorage(location, options), options);
  }

  /** @internal The broker of an engine that has storage. */
  static async around(engine: Engine, options: BrokerOptions | undefined): Promise<Broker> {
    try {
      const broker = new Broker(options, engine);
      await engine.synced();
      return broker;
    } catch (error) {
      await engine.close().catch(() => {});
      throw error;
    }
  }

  /** A new broker that starts from a `snapshot`. A manual clock goes on from the snapshot's time. */
  static restore(snapshot: Uint8Array, options?: BrokerOptions): Broker {
    return new Broker(options, startFromSnapshot(snapshot, options));
  }

  /** @internal */
  get [ENGINE](): Engine {
    return this.#engine;
  }

  /** Logs in, by default as `guest` on `/`. The connection's channels are held to the user's permissions. */
  connect(options?: ConnectOptions): Connection {
    return new Connection(this.#engine, options);
  }

  /** The channel methods as an administrator of another vhost. */
  vhost(name: string): ChannelMethods {
    const known = this.#vhosts.get(check.name(name, 'name'));
    if (known) return known;
    const link = ownLink(this.#engine, name);
    const methods = new ChannelMethods(link);
    this.#vhosts.set(name, methods);
    return methods;
  }

  /** Runs every pending handler now. Throws what they throw, or an error if they would go round for ever. */
  flush(): void {
    flush(this.#engine);
  }

  /**
   * Resolves when nothing is left to deliver, handlers have finished, clients' included, and clients have gone quiet.
   * Rejects with what handlers threw, or with who is holding what after `timeout` ms (4,000) without progress.
   */
  async idle(options?: { timeout?: number }): Promise<void> {
    const { timeout } = check.options(options, { timeout: check.delay });
    await idle(this.#engine, timeout);
  }

  /** Moves a manual clock on, through each deadline in order, and between them waits as `idle` does. */
  async advance(ms: number, options?: { timeout?: number }): Promise<void> {
    const { timeout } = check.options(options, { timeout: check.delay });
    await advance(this.#engine, check.integer(0, MAX_TIME - this.now())(ms, 'ms'), timeout);
  }

  /** The broker's time, in milliseconds since 1970. */
  now(): number {
    return this.#engine.call((core) => core.now());
  }

  /** When the next message or queue may expire, or the next delayed message is due, if any. */
  nextExpiry(): number | undefined {
    return this.#engine.call((core) => core.nextExpiry());
  }

  /**
   * For between tests that share one running application. It empties the queues, and clears the history, the counters,
   * the faults and the audit's findings. Topology and connections stay, and so does what a consumer has yet to ack.
   */
  reset(): void {
    this.#engine.call((core) => core.reset());
    this.faults.silence(false);
  }

  /** Ends every connection, finishes writing to storage, and frees the memory. Closing it again is harmless. */
  close(): Promise<void> {
    return this.#engine.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** Listens for errors that handlers throw, for the log, or for what happens to messages: to all, or to one in `every`. */
  on<Event extends keyof BrokerEvents>(
    event: Event,
    listener: Listener<BrokerEvents[Event]>,
    options?: { every?: number },
  ): this {
    const { errors, tracing, log } = this.#engine;
    const { every = 1 } = check.options(options, { every: check.integer(1, 0xffff_ffff) });
    check.callback(listener, 'listener');
    if (eventName(event, 'event') === 'error') errors.listeners.add(listener as Listener<unknown>);
    else if (event === 'log') log.add(listener as Listener<LogEvent>);
    else tracing.add(listener as Listener<TraceEvent>, every);
    return this;
  }

  /** Undoes `on`. */
  off<Event extends keyof BrokerEvents>(event: Event, listener: Listener<BrokerEvents[Event]>): this {
    const { errors, tracing, log } = this.#engine;
    if (eventName(event, 'event') === 'error') errors.listeners.delete(listener as Listener<unknown>);
    else if (event === 'log') log.remove(listener as Listener<LogEvent>);
    else tracing.remove(listener as Listener<TraceEvent>);
    return this;
  }

  /** What has happened to messages, oldest first. `JSON.stringify` of it is a file that the playground can replay. */
  history(filter?: HistoryFilter): TraceEvent[] {
    if (!this.#hasHistory) throw new TypeError('history() needs a broker made with { history: true }');
    return this.#engine.tracing.history(matcherFor(filter));
  }

  /** A plain-data view of everything, or of one part. */
  inspect(): Inspection;
  inspect<Part extends keyof Inspection>(part: Part): Inspection[Part];
  inspect(part?: keyof Inspection): unknown {
    if (part !== undefined) return this.#engine.inspect(check.oneOf(...PARTS)(part, 'part'));
    return Object.fromEntries(PARTS.map((each) => [each, this.#engine.inspect(each)]));
  }

  /** The definitions and the messages, for `Broker.restore`. Connections and exclusive queues are left out. */
  snapshot(): Uint8Array {
    return this.#engine.call((core) => core.snapshot());
  }

  /**
   * Adds what RabbitMQ's `definitions.json` describes. A wrong file is refused whole.
   *
   * @param options `vhost` is for entries that name none, as in the export of one vhost. The default is `/`.
   * @returns Warnings about what does not apply here.
   */
  importDefinitions(definitions: object | string, options?: { vhost?: string }): { warnings: string[] } {
    const { vhost = '/' } = check.options(options, { vhost: check.name });
    const document = parseDefinitions(definitions);
    return { warnings: this.#engine.define((core) => core.importDefinitions(document, vhost)) };
  }

  /** The topology, users and policies, in a form that RabbitMQ imports. */
  exportDefinitions(): Definitions {
    return this.#engine.call((core) => core.exportDefinitions());
  }

  /** Adds a vhost that `guest` may use, or changes the settings of one. */
  addVhost(name: string, options?: VhostOptions): void {
    const given = check.options(options, { defaultQueueType: check.name, description: check.text, tags });
    const { defaultQueueType = '', description = '', tags: list = [] } = given;
    this.#engine.call((core) =>
      core.addVhost(check.name(name, 'name'), defaultQueueType, description, [...list], 'guest'),
    );
  }

  /** Deletes a vhost and all that is in it, and closes its connections. `/` is the broker's own, and stays. */
  deleteVhost(name: string): void {
    this.#engine.define((core) => core.deleteVhost(check.name(name, 'name')));
    this.#vhosts.delete(name);
  }

  /** Adds a user, who can do nothing until given permissions, or changes the password and tags of one. */
  addUser(name: string, password: string, options?: { tags?: readonly string[] }): void {
    const list = [...(check.options(options, { tags }).tags ?? [])];
    this.#engine.call((core) => core.addUser(check.name(name, 'name'), check.secret(password, 'password'), list));
  }

  /** Deletes a user, and closes the user's connections. */
  deleteUser(name: string): void {
    this.#engine.call((core) => core.deleteUser(check.name(name, 'name')));
  }

  /** Lets a user connect to a vhost, and says which names the user may configure, write and read there. */
  setPermissions(user: string, vhost: string, permissions: Permissions): void {
    const given = check.options(permissions, { configure: check.text, write: check.text, read: check.text });
    const pattern = (right: keyof Permissions): string => check.text(given[right], right);
    this.#engine.call((core) =>
      core.setPermissions(
        check.name(user, 'user'),
        check.name(vhost, 'vhost'),
        pattern('configure'),
        pattern('write'),
        pattern('read'),
      ),
    );
  }

  /** Undoes `setPermissions`. */
  clearPermissions(user: string, vhost: string): void {
    this.#engine.call((core) => core.clearPermissions(check.name(user, 'user'), check.name(vhost, 'vhost')));
  }

  /** Says which routing keys a user may use on a topic exchange. On one that has none set, every key is allowed. */
  setTopicPermissions(user: string, vhost: string, permissions: TopicPermissions): void {
    const given = check.options(permissions, { exchange: check.name, write: check.text, read: check.text });
    const entry = {
      user: check.name(user, 'user'),
      vhost: check.name(vhost, 'vhost'),
      exchange: check.name(given.exchange, 'exchange'),
      write: check.text(given.write, 'write'),
      read: check.text(given.read, 'read'),
    };
    this.#engine.call((core) => core.putDefinition('topic_permissions', entry));
  }

  /** Undoes `setTopicPermissions`, for one exchange or for all. */
  clearTopicPermissions(user: string, vhost: string, exchange?: string): void {
    const only = exchange === undefined ? undefined : check.name(exchange, 'exchange');
    this.#engine.call((core) => core.clearTopicPermissions(check.name(user, 'user'), check.name(vhost, 'vhost'), only));
  }

  /**
   * Adds or replaces a parameter, as `rabbitmqctl set_parameter` does.
   *
   * @example
   * broker.setParameter('vhost-limits', 'limits', { 'max-queues': 100 });
   * broker.setParameter('shovel', 'move', { 'src-uri': 'amqp://', 'src-queue': 'a', 'dest-uri': 'amqp://', 'dest-queue': 'b' });
   */
  setParameter(component: string, name: string, value: object, options?: { vhost?: string }): void {
    const entry = parseDefinitions({ ...parameterKey(component, name, options), value: check.record(value, 'value') });
    this.#engine.define((core) => core.putDefinition('parameters', entry));
  }

  /** Undoes `setParameter`. */
  clearParameter(component: string, name: string, options?: { vhost?: string }): void {
    const key = parameterKey(component, name, options);
    this.#engine.define((core) => core.clearParameter(key.vhost, key.component, key.name));
  }

  /** Adds or replaces a policy. It takes effect at once, on queues and exchanges old and new. */
  setPolicy(name: string, policy: Policy): void {
    const {
      pattern,
      definition,
      applyTo = 'all',
      priority = 0,
      operator = false,
      vhost = '/',
    } = check.options(policy, {
      pattern: check.text,
      definition: check.record,
      applyTo: check.name,
      priority: check.signed,
      operator: check.flag,
      vhost: check.name,
    });
    const length = this.#engine.boundary.wasm.inbox.writeTable(check.record(definition, 'definition'), 'definition');
    this.#engine.call((core) =>
      core.setPolicy(
        vhost,
        check.name(name, 'name'),
        check.text(pattern, 'pattern'),
        applyTo,
        priority,
        operator,
        length,
      ),
    );
  }

  /** Undoes `setPolicy`. */
  clearPolicy(name: string, options?: Pick<Policy, 'vhost' | 'operator'>): void {
    const { vhost = '/', operator = false } = check.options(options, { vhost: check.name, operator: check.flag });
    this.#engine.call((core) => core.clearPolicy(vhost, check.name(name, 'name'), operator));
  }
}
