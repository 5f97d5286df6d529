import { type NodeId, nodeId } from '../../design/kinds.ts';
import { exchangeNode, type Node, queueNode } from '../../sources/nodes.ts';
import { SeenRoutes } from '../../sources/seen-routes.ts';
import type { Explained, Outgoing, Snapshot, Source, TracedEvent } from '../../sources/source.ts';
import { Tally } from '../../sources/tally.ts';
import { t } from '../../text/language.ts';
import { Router } from './router.ts';
import type { Rows } from './rows.ts';
import type { Trace } from './watch.svelte.ts';

const producerId = (connection: number): NodeId => nodeId('producer', String(connection));

/** One vhost of the running broker, for the graph. Its counts are the broker's, and only its dots are samples. */
export class Live implements Source {
  readonly kind = 'live';
  readonly vhosts: string[];
  readonly vhost: string;
  readonly start: number;
  listener: Source['listener'] = () => {};
  readonly #seenRoutes = new SeenRoutes();
  readonly #tally = new Tally();
  /** When each producer that may be newer than the state was last heard. Its routes are kept until a state has it. */
  readonly #heard = new Map<NodeId, number>();
  #rows: Rows;
  /** Of `#rows`, once something has been asked of them. */
  #router: Router | undefined;
  #every = 1;
  /** Whether the program that the broker runs in has been seen to publish. It has no connection, and so no counters. */
  #hasOwnProducer = false;

  constructor(vhost: string, rows: Rows) {
    this.vhost = vhost;
    this.vhosts = [vhost];
    this.start = rows.inspection.totals.now;
    this.#rows = rows;
  }

  update(rows: Rows): void {
    for (const [id, time] of this.#heard) if (time < rows.inspection.totals.now) this.#heard.delete(id);
    this.#rows = rows;
    this.#dropRouter();
  }

  #dropRouter(): void {
    this.#router?.close();
    this.#router = undefined;
  }

  hear({ every, events }: Trace): void {
    this.#every = every;
    for (const each of events) {
      const event = { ...each, actor: this.#actorOf(each) };
      this.#hasOwnProducer ||= event.actor === producerId(0);
      if (event.type === 'published' && event.actor) this.#heard.set(event.actor, event.time);
      this.#seenRoutes.note(event);
      this.listener(event);
    }
  }

  #actorOf({ type, connection = 0, consumerTag, queue }: TracedEvent): NodeId | undefined {
    if (consumerTag === undefined) return type === 'published' ? producerId(connection) : undefined;
    // An event does not name its channel.
    const consumer = this.#rows.consumers.find(
      (each) => each.connection === connection && each.consumerTag === consumerTag && each.queue === queue,
    );
    return consumer && nodeId('consumer', consumer.key);
  }

  read(): Snapshot {
    const { inspection, exchanges, queues, consumers, connections } = this.#rows;
    const nodes: Node[] = [
      ...(this.#hasOwnProducer ? [{ kind: 'producer', id: producerId(0), name: t().connection(0) } as const] : []),
      ...connections.flatMap(({ id, title, counters }): Node[] =>
        counters.published > 0 ? [{ kind: 'producer', id: producerId(id), name: title, sent: counters.published }] : [],
      ),
      ...exchanges.map(exchangeNode),
      ...queues.map(queueNode),
      ...consumers.map(
        ({ key, owner, consumerTag, queue, prefetch, unacked, active }): Node => ({
          kind: 'consumer',
          id: nodeId('consumer', key),
          name: owner && owner.title !== owner.address ? owner.title : consumerTag,
          queue,
          prefetch,
          holding: unacked,
          status: active ? undefined : 'standby',
        }),
      ),
    ];
    const awaited = [...this.#heard.keys()].map((id): Node => ({ kind: 'producer', id, name: '' }));
    return {
      elapsed: inspection.totals.now - this.start,
      nodes,
      bindings: inspection.bindings,
      links: this.#seenRoutes.keep([...nodes, ...awaited]),
      totals: this.#tally.count(queues, inspection.totals.published),
      every: this.#every,
    };
  }

  explain(message: Outgoing): Explained {
    this.#router ??= new Router(this.vhost, this.#rows.inspection);
    return this.#router.explain(message);
  }

  close(): void {
    this.listener = () => {};
    this.#dropRouter();
  }
}
