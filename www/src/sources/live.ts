import type { Inspection } from 'leveret';
import { ALTERNATE, Editor } from '../design/edits.ts';
import { designOf } from '../design/import.ts';
import { toFields, toJson } from '../design/json.ts';
import type { NodeId } from '../design/kinds.ts';
import { Topology, withBroker } from '../design/topology.ts';
import { t } from '../text/language.ts';
import { exchangeNode, type Node, queueNode } from './nodes.ts';
import { actorOf, Sightings } from './sightings.ts';
import type { Explained, Happening, MessageData, Outgoing, Snapshot, Source } from './source.ts';
import { Tally } from './tally.ts';

type Line = { type: 'state'; inspection: Inspection } | { type: 'trace'; every: number; events: Happening[] };

/** Whether a broker serves this page. A static host answers with the file of that name, which says no. */
export async function isServedByBroker(): Promise<boolean> {
  const { live } = await (await fetch('live.json')).json();
  return live === true;
}

/** A user's way into the HTTP API of the broker that serves the page. The password is kept only here. */
export class Login {
  readonly #authorization: string;

  constructor(user: string, password: string) {
    this.#authorization = `Basic ${btoa(String.fromCharCode(...new TextEncoder().encode(`${user}:${password}`)))}`;
  }

  async request(path: string[], { query = '', ...init }: RequestInit & { query?: string } = {}): Promise<Response> {
    const response = await fetch(`api/${path.map(encodeURIComponent).join('/')}${query}`, {
      ...init,
      // With credentials, a 401 would open the browser's own login box.
      credentials: 'omit',
      headers: { authorization: this.#authorization, 'content-type': 'application/json' },
    });
    if (!response.ok) throw new Error((await response.json()).reason);
    return response;
  }

  async vhosts(): Promise<string[]> {
    const vhosts: { name: string }[] = await (await this.request(['vhosts'])).json();
    return vhosts.map(({ name }) => name);
  }
}

async function* linesOf(response: Response): AsyncGenerator<Line> {
  const reader = (response.body as NonNullable<Response['body']>).pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split('\n');
    rest = lines.pop() as string;
    for (const line of lines) yield JSON.parse(line);
  }
}

/** One vhost of a running broker. */
export class Live implements Source {
  readonly kind = 'live';
  readonly login: Login;
  readonly vhosts: string[];
  readonly vhost: string;
  readonly start: number;
  /** Resolves if the broker ends the stream, or the network does. */
  readonly lost: Promise<void>;
  listener: Source['listener'] = () => {};
  readonly #abort: AbortController;
  readonly #sightings = new Sightings();
  readonly #tally = new Tally();
  /** How many messages each publisher has been seen to send. */
  readonly #sent = new Map<NodeId, { connection: number; sent: number }>();
  #inspection: Inspection;
  #every = 1;

  static async attach(login: Login, wanted?: string): Promise<Live> {
    const vhosts = await login.vhosts();
    const vhost = wanted ?? (vhosts.includes('/') ? '/' : (vhosts[0] ?? '/'));
    const abort = new AbortController();
    const lines = linesOf(await login.request(['live', vhost], { signal: abort.signal }));
    const { value: first } = await lines.next();
    if (first?.type !== 'state') throw new Error('The broker ended the stream');
    return new Live({ login, vhosts, vhost, abort }, first.inspection, lines);
  }

  private constructor(
    { login, vhosts, vhost, abort }: { login: Login; vhosts: string[]; vhost: string; abort: AbortController },
    inspection: Inspection,
    lines: AsyncGenerator<Line>,
  ) {
    this.login = login;
    this.vhosts = vhosts;
    this.vhost = vhost;
    this.start = inspection.totals.now;
    this.#abort = abort;
    this.#inspection = inspection;
    this.lost = new Promise((resolve) => {
      const end = () => abort.signal.aborted || resolve();
      this.#follow(lines).then(end, end);
    });
  }

  async #follow(lines: AsyncGenerator<Line>): Promise<void> {
    for await (const line of lines) {
      if (line.type === 'state') this.#update(line.inspection);
      else {
        this.#every = line.every;
        for (const event of line.events) this.#note({ ...event, actor: actorOf(event) });
      }
    }
  }

  #update(inspection: Inspection): void {
    this.#inspection = inspection;
    const open = new Set([0, ...inspection.connections.map(({ id }) => id)]);
    for (const [id, { connection }] of this.#sent) if (!open.has(connection)) this.#sent.delete(id);
  }

  #note(event: Happening): void {
    const { type, actor, connection = 0 } = event;
    if (type === 'published' && actor) {
      this.#sent.set(actor, { connection, sent: (this.#sent.get(actor)?.sent ?? 0) + this.#every });
    }
    this.#sightings.note(event);
    this.listener(event);
  }

  #nameOf(connection: number): string | undefined {
    const name = this.#inspection.connections.find(({ id }) => id === connection)?.clientProperties.connection_name;
    return typeof name === 'string' ? name : undefined;
  }

  read(): Snapshot {
    const { totals, exchanges, queues, bindings, consumers, connections } = this.#inspection;
    const nodes: Node[] = [
      ...[...this.#sent].map(([id, { connection, sent }]): Node => {
        const name = this.#nameOf(connection) ?? t().connection(connection);
        return { kind: 'producer', id, name, sent, isEstimate: true };
      }),
      ...exchanges.map(exchangeNode),
      ...queues.map(queueNode),
      ...consumers.map((consumer): Node => {
        const { connection, consumerTag, queue, prefetch, unacked, active } = consumer;
        const [id, name] = [actorOf(consumer) as NodeId, this.#nameOf(connection) ?? consumerTag];
        return {
          kind: 'consumer',
          id,
          name,
          queue,
          prefetch,
          holding: unacked,
          status: active ? undefined : 'standby',
        };
      }),
    ];
    return {
      elapsed: totals.now - this.start,
      nodes,
      bindings,
      links: this.#sightings.keep(nodes),
      totals: this.#tally.count(queues, totals.published),
      every: this.#every,
      connections,
    };
  }

  async peek(queue: string, limit: number): Promise<MessageData[]> {
    return (await this.login.request(['live', this.vhost, 'queues', queue], { query: `?limit=${limit}` })).json();
  }

  /** Asks a broker in the page that has the same exchanges and bindings. */
  explain({ exchange, routingKey, headers }: Outgoing): Explained {
    const exchanges = this.#inspection.exchanges.map((each) =>
      each.alternateExchange === null
        ? each
        : { ...each, arguments: { ...each.arguments, [ALTERNATE]: each.alternateExchange } },
    );
    const editor = new Editor(designOf({ ...this.#inspection, exchanges }), this.vhost);
    // Only a broker may give a queue a name that starts with `amq.`, so those have stand-ins.
    const standIns = new Map(
      editor.all('queues').flatMap(({ name }) => (name.startsWith('amq.') ? [[name, `~${name}`]] : [])),
    );
    for (const [name, standIn] of standIns) editor.rename({ kind: 'queue', name }, standIn);
    const real = (name: string) => (standIns.get(name.slice(1)) === name ? name.slice(1) : name);
    const key = (exchange === '' && standIns.get(routingKey)) || routingKey;
    const { queues, steps } = withBroker(editor.design.rabbitmq, (broker) => {
      new Topology(broker).follow(editor.design);
      return broker.vhost(this.vhost).explain(exchange, key, { headers: toFields(headers) });
    });
    return {
      queues: queues.map(real),
      steps: steps.map((step) => ({ ...step, destination: step.destination && real(step.destination) })),
    };
  }

  async publish({ exchange, routingKey, headers }: Outgoing, payload: string): Promise<void> {
    const body = toJson({
      routing_key: routingKey,
      payload,
      payload_encoding: 'string',
      properties: { headers },
    });
    await this.login.request(['exchanges', this.vhost, exchange || 'amq.default', 'publish'], { method: 'POST', body });
  }

  async purge(queue: string): Promise<void> {
    await this.login.request(['queues', this.vhost, queue, 'contents'], { method: 'DELETE' });
  }

  close(): void {
    this.#abort.abort();
  }
}
