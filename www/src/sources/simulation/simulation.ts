import { Broker, type Connection, type Explanation, type Inspection, type Message, type TraceEvent } from 'leveret';
import { audit, type Finding } from 'leveret/testing';
import { toFields } from '../../design/json.ts';
import { type NodeId, nodeId } from '../../design/kinds.ts';
import type { Design } from '../../design/schema.ts';
import { Topology, withBroker, without } from '../../design/topology.ts';
import { Outline, termsOf } from '../outline.ts';
import { SeenRoutes } from '../seen-routes.ts';
import type { Clock, MessageData, Outgoing, Snapshot, Source, Term, TracedEvent } from '../source.ts';
import { Tally } from '../tally.ts';
import { Auditor } from './auditor.ts';
import { Consumer, consumeOptions } from './consumer.ts';
import { Deletions } from './deletions.ts';
import { optionsOf, Producer } from './producer.ts';

const MEMORY_LIMIT = 64 * 2 ** 20;
/** About as many messages a second as are traced. */
const TRACED_RATE = 40;
/** Primes, so that the sample does not fall into step with producers and keys that take turns. */
const SAMPLINGS = [1, 7, 31, 127, 251, 509, 2039, 8191, 65_521];
/** After this many real milliseconds, the simulation falls behind rather than hold up the page. */
const MAX_TURN = 40;

/** Moving the broker's clock takes a turn of the event loop, so in heavy traffic it may lag by this much. */
const MAX_LAG = 20;

const dataOf = (message: Message) => message.toJSON() as unknown as MessageData;

/** A queue that a change has emptied, and how many messages it had. */
export interface Loss {
  queue: string;
  count: number;
}

/** Throws what a broker says to a design, if it says no to any of it. Otherwise, returns its audit. */
function checkDesign(design: Design): Finding[] {
  return withBroker(design.rabbitmq, (broker) => {
    const topology = new Topology(broker);
    topology.follow(design);
    for (const spec of design.producers) {
      for (const key of spec.keys) topology.use(spec.vhost, (on) => on.explain('', key, optionsOf(spec, 1)));
    }
    for (const { queue, ...spec } of design.consumers) {
      if (queue === null) continue;
      topology
        .owner(spec.vhost)
        .channel()
        .consume(queue, () => {}, consumeOptions({ ...spec, queue }));
    }
    return audit(broker);
  });
}

/** A real broker on a manual clock, with the producers and consumers of one vhost at work on it. */
export class Simulation implements Source, Clock {
  readonly kind = 'simulation';
  readonly clock = this;
  readonly vhost: string;
  readonly start: number;
  listener: Source['listener'] = () => {};
  readonly #broker: Broker;
  readonly #topology: Topology;
  readonly #producers = new Map<string, Producer>();
  readonly #consumers = new Map<string, Consumer>();
  /** Who has which connection. */
  readonly #actors = new Map<number, NodeId>();
  readonly #tally = new Tally();
  #seenRoutes = new SeenRoutes();
  #deletions!: Deletions;
  #outline!: Outline;
  #auditor!: Auditor;
  #design: Design;
  #every = 1;
  #isOpen = true;
  /** The simulation's time, by which producers and consumers are due. */
  #now: number;
  #allowedLag = 1;

  constructor(design: Design, vhost: string) {
    const findings = checkDesign(design);
    this.vhost = vhost;
    this.#design = design;
    this.#broker = new Broker({ rabbitmq: design.rabbitmq, clock: 'manual', seed: 1, memoryLimit: MEMORY_LIMIT });
    this.#topology = new Topology(this.#broker);
    this.start = this.#broker.now();
    this.#now = this.start;
    this.#follow(design, findings);
  }

  get vhosts(): string[] {
    return this.#design.vhosts;
  }

  /** Changes what is running. If the broker refuses any of the design, it throws and nothing changes. */
  apply(design: Design): Loss[] {
    const findings = checkDesign(design);
    const queues = this.#inspect('queues');
    const isDeletion = design.queues.length < this.#design.queues.length;
    const changed = isDeletion ? [] : without(this.#design.queues, design.queues);
    const names = new Set(changed.filter(({ vhost }) => vhost === this.vhost).map(({ name }) => name));
    // What the old queues have acknowledged is counted before they go.
    this.#tally.count(queues, 0);
    this.#follow(design, findings);
    return queues
      .map(({ name, ready, unacked, delayed }) => ({ queue: name, count: ready + unacked + delayed }))
      .filter(({ queue, count }) => names.has(queue) && count > 0);
  }

  #inspect<Part extends 'queues' | 'exchanges'>(part: Part): Inspection[Part] {
    return this.#broker.inspect(part).filter(({ vhost }) => vhost === this.vhost) as Inspection[Part];
  }

  #follow(design: Design, findings: Finding[]): void {
    const here = <Part extends { vhost: string }>(parts: Part[]) => parts.filter(({ vhost }) => vhost === this.vhost);
    const [producers, consumers] = [here(design.producers), here(design.consumers)];
    const queueIn = (of: Design, name: string | null) => here(of.queues).find((queue) => queue.name === name);
    const now = this.#now;

    for (const [name, consumer] of this.#consumers) {
      const spec = consumers.find((each) => each.name === name);
      const isShared = consumer.connection === this.#topology.owner(this.vhost);
      const hasNewQueue =
        JSON.stringify(queueIn(design, consumer.spec.queue)) !==
        JSON.stringify(queueIn(this.#design, consumer.spec.queue));
      if (spec && isShared === Boolean(queueIn(design, spec.queue)?.exclusive)) {
        consumer.follow(spec, hasNewQueue);
        continue;
      }
      consumer.stop();
      if (!isShared) consumer.connection.close();
      this.#consumers.delete(name);
    }
    for (const [name, producer] of this.#producers) {
      if (producers.some((spec) => spec.name === name)) continue;
      producer.connection.close();
      this.#producers.delete(name);
    }

    this.#topology.follow(design);
    this.#design = design;
    this.#auditor = new Auditor(this.#broker, findings);
    this.#outline = new Outline(design, this.vhost);
    this.#deletions = new Deletions(this.#inspect('queues'), this.#inspect('exchanges'));
    for (const spec of consumers.filter(({ name }) => !this.#consumers.has(name))) {
      const isExclusive = queueIn(design, spec.queue)?.exclusive;
      const connection = isExclusive ? this.#topology.owner(this.vhost) : this.#connect(nodeId('consumer', spec.name));
      const consumer = new Consumer(spec, connection, () => this.#now);
      this.#consumers.set(spec.name, consumer);
      consumer.restart(spec.joinsAfter);
    }
    for (const spec of producers) {
      const producer =
        this.#producers.get(spec.name) ?? new Producer(spec, this.#connect(nodeId('producer', spec.name)));
      this.#producers.set(spec.name, producer);
      producer.follow(spec, now);
    }
    this.#addImpliedRoutes();
    this.#adaptToRate(producers.reduce((total, { rate }) => total + rate, 0));
    this.#run();
  }

  #connect(actor: NodeId): Connection {
    const ids = () => this.#broker.inspect('connections').map(({ id }) => id);
    const before = new Set(ids());
    const connection = this.#broker.connect({ vhost: this.vhost });
    this.#actors.set(ids().find((id) => !before.has(id)) as number, actor);
    return connection;
  }

  /** Draws the routes that the design implies before any message takes them, so that the picture holds still. */
  #addImpliedRoutes(): void {
    const seenRoutes = new SeenRoutes();
    const publishes = (from: NodeId, exchange: string) =>
      seenRoutes.add({ kind: 'publish', from, to: nodeId('exchange', exchange) });
    for (const { spec, node } of this.#producers.values()) {
      if (spec.exchange !== null) publishes(node.id, spec.exchange);
      if (spec.exchange === '') for (const key of spec.keys) seenRoutes.addDefault(key);
      if (typeof spec.properties.replyTo === 'string') seenRoutes.addDefault(spec.properties.replyTo);
    }
    for (const { spec, node } of this.#consumers.values()) if (spec.behaviour === 'reply') publishes(node.id, '');
    this.#seenRoutes = seenRoutes;
  }

  #adaptToRate(rate: number): void {
    this.#allowedLag = Math.min(Math.ceil(rate / TRACED_RATE), MAX_LAG);
    this.#every = SAMPLINGS.find((every) => rate / every <= TRACED_RATE) ?? Math.max(...SAMPLINGS);
    this.#broker.on('trace', this.#onTrace, { every: this.#every });
  }

  /** The last publisher, which an `unroutable` event follows. */
  #publisher: NodeId | undefined;

  readonly #onTrace = (trace: TraceEvent): void => {
    const event: TracedEvent = { ...trace, message: dataOf(trace.message) };
    if (trace.consumerTag !== undefined) event.actor = nodeId('consumer', trace.consumerTag);
    else if (trace.type === 'published') event.actor = this.#actors.get(trace.connection ?? 0);
    else if (trace.type === 'unroutable' && this.#publisher) {
      event.actor = this.#publisher;
      event.returned = [...this.#producers.values()].some(
        ({ spec, node }) => spec.mandatory && node.id === event.actor,
      );
    }
    this.#publisher = trace.type === 'published' ? event.actor : undefined;
    this.#seenRoutes.note(event);
    this.listener(event);
  };

  #run(): void {
    const now = this.#now;
    for (const consumer of this.#consumers.values()) if (consumer.due <= now) consumer.run(now);
    for (const producer of this.#producers.values()) if (producer.due <= now) producer.run(now);
    this.#broker.flush();
  }

  #untilDue(): number {
    let due = Number.POSITIVE_INFINITY;
    for (const consumer of this.#consumers.values()) due = Math.min(due, consumer.due);
    for (const producer of this.#producers.values()) due = Math.min(due, producer.due);
    return Math.max(Math.ceil(due - this.#now), 0);
  }

  get elapsed(): number {
    return this.#now - this.start;
  }

  async advance(ms: number): Promise<void> {
    const limit = performance.now() + MAX_TURN;
    const end = this.#now + ms;
    while (this.#now < end && performance.now() < limit) {
      // An expiry can give a consumer work, which may be due before anything else.
      this.#now = Math.min(this.#now + Math.max(this.untilNextEvent() ?? ms, 1), end);
      const lag = this.#now - this.#broker.now();
      const maySelfDelete = this.#deletions.areAwaited && this.untilNextExpiry() === 0;
      if (lag >= this.#allowedLag || this.#now === end) await this.#broker.advance(lag);
      if (!this.#isOpen) return;
      this.#run();
      if (maySelfDelete) this.#noteDeletions(this.#inspect('queues'), this.#inspect('exchanges'));
    }
  }

  untilNextEvent(): number | undefined {
    const wait = Math.min(this.#untilDue(), this.untilNextExpiry() ?? Number.POSITIVE_INFINITY);
    return Number.isFinite(wait) ? wait : undefined;
  }

  untilNextExpiry(): number | undefined {
    const time = this.#broker.nextExpiry();
    return time === undefined ? undefined : Math.max(time - this.#now, 0);
  }

  #noteDeletions(queues: Inspection['queues'], exchanges: Inspection['exchanges']): void {
    for (const deletion of this.#deletions.find(queues, exchanges, this.#broker.now())) this.listener(deletion);
  }

  audit(): Finding[] {
    return this.#auditor.findings();
  }

  terms(): Term[] {
    return termsOf(this.#design);
  }

  read(): Snapshot {
    const [queues, exchanges] = [this.#inspect('queues'), this.#inspect('exchanges')];
    this.#noteDeletions(queues, exchanges);
    const nodes = [
      ...[...this.#producers.values()].map(({ node }) => node),
      ...this.#outline.nodes(exchanges, queues, this.#deletions.absences),
      ...[...this.#consumers.values()].map(({ node }) => node),
    ];
    return {
      elapsed: this.elapsed,
      nodes,
      bindings: this.#outline.bindings,
      links: this.#seenRoutes.keep(nodes),
      totals: this.#tally.count(queues, this.#broker.inspect('totals').published),
      every: this.#every,
    };
  }

  peek(queue: string, limit: number): MessageData[] {
    return this.#topology.use(this.vhost, (channel) =>
      channel.peek(queue, { limit }).map((message) => ({ ...dataOf(message), traceId: message.traceId })),
    );
  }

  explain({ exchange, routingKey, headers }: Outgoing): Explanation {
    return this.#broker.vhost(this.vhost).explain(exchange, routingKey, { headers: toFields(headers) });
  }

  publish({ exchange, routingKey, headers }: Outgoing, body: string): void {
    this.#broker.vhost(this.vhost).publish(exchange, routingKey, body, { headers: toFields(headers) });
    this.#run();
  }

  purge(queue: string): void {
    this.#topology.use(this.vhost, (channel) => channel.purgeQueue(queue));
    this.#run();
  }

  /** Declares again whatever has expired or deleted itself. */
  revive(): void {
    this.apply(this.#design);
  }

  sendOnce(producer: string): void {
    this.#producers.get(producer)?.send();
    this.#run();
  }

  reconnect(consumer: string): void {
    this.#consumers.get(consumer)?.restart(0);
    this.#run();
  }

  close(): void {
    this.#isOpen = false;
    this.#broker.close();
  }
}
