// Changes to a design. Each is made on a copy, which the workspace keeps only if the broker accepts it.
import type { Json, JsonObject } from 'leveret';
import { type Kind, nodeId } from './kinds.ts';
import { Mistake } from './mistake.ts';
import { type BindingSpec, type Design, type Draft, parseDesign } from './schema.ts';

export interface Ref {
  kind: Kind;
  name: string;
}

export const DEAD_LETTER = 'x-dead-letter-exchange';
const DEAD_LETTER_KEY = 'x-dead-letter-routing-key';
export const ALTERNATE = 'alternate-exchange';

/** What can be connected to what. */
export const TARGETS: Record<Kind, Kind[]> = {
  producer: ['exchange', 'queue'],
  exchange: ['queue', 'exchange'],
  queue: ['consumer', 'exchange'],
  consumer: [],
};

const BUILT_IN_TYPES = new Map([
  ['amq.direct', 'direct'],
  ['amq.fanout', 'fanout'],
  ['amq.topic', 'topic'],
  ['amq.headers', 'headers'],
  ['amq.match', 'headers'],
]);

/** The exchanges that a design can use without declaring them. */
export const BUILT_IN = ['', ...BUILT_IN_TYPES.keys()];

/** How an exchange routes. A delayed-message exchange does so as another type. */
export const routingOf = (exchange: { type: string; arguments: JsonObject }): string =>
  exchange.type === 'x-delayed-message' ? String(exchange.arguments['x-delayed-type']) : exchange.type;

export type Spec<K extends Kind> = Design[`${K}s`][number];

/** Sets an argument or, given nothing, removes it. */
export function put(table: JsonObject, key: string, value: Json | undefined): void {
  if (value === undefined) delete table[key];
  else table[key] = value;
}

export const joins = (binding: BindingSpec, from: Ref, to: Ref): boolean =>
  binding.source === from.name && binding.destinationType === to.kind && binding.destination === to.name;

/** One vhost of a design. */
export class Editor {
  readonly design: Design;
  readonly #vhost: string;

  constructor(design: Design, vhost: string) {
    this.design = design;
    this.#vhost = vhost;
  }

  all<List extends Exclude<keyof Design, 'rabbitmq' | 'vhosts' | 'file'>>(list: List): Design[List][number][] {
    return this.design[list].filter((part) => part.vhost === this.#vhost);
  }

  find<K extends Kind>(kind: K, name: string): Spec<K> | undefined {
    return (this.all(`${kind}s`) as Spec<K>[]).find((part) => part.name === name);
  }

  get<K extends Kind>(kind: K, name: string): Spec<K> {
    const part = this.find(kind, name);
    if (!part) throw new Mistake({ kind: 'not-in-design', what: kind, name });
    return part;
  }

  /** Returns the name that it chose. */
  add(kind: Kind): string {
    let number = 1;
    while (this.find(kind, `${kind}-${number}`)) number++;
    const name = `${kind}-${number}`;
    const draft: Draft = { [`${kind}s`]: [{ vhost: this.#vhost, name }] };
    (this.design[`${kind}s`] as unknown[]).push(...parseDesign(draft)[`${kind}s`]);
    return name;
  }

  rename(ref: Ref, name: string): void {
    // The design's own check passes over what is inert, and a broker lets a built-in exchange be declared again.
    const isTaken = this.find(ref.kind, name) || (ref.kind === 'exchange' && BUILT_IN_TYPES.has(name));
    if (isTaken && name !== ref.name) throw new Mistake({ kind: 'name-taken', name });
    this.get(ref.kind, ref.name).name = name;
    this.#redirect(ref, name);
    for (const pin of this.all('pins')) if (pin.id === nodeId(ref.kind, ref.name)) pin.id = nodeId(ref.kind, name);
  }

  remove(ref: Ref): void {
    const parts: unknown[] = this.design[`${ref.kind}s`];
    parts.splice(parts.indexOf(this.get(ref.kind, ref.name)), 1);
    this.#redirect(ref, undefined);
  }

  /** Makes all that names `ref` name something else, or nothing. */
  #redirect({ kind, name }: Ref, to: string | undefined): void {
    for (const binding of this.all('bindings')) {
      const isSource = kind === 'exchange' && binding.source === name;
      const isDestination = binding.destinationType === kind && binding.destination === name;
      if (!isSource && !isDestination) continue;
      if (to === undefined) this.unbind(binding);
      else Object.assign(binding, isSource && { source: to }, isDestination && { destination: to });
    }
    if (kind === 'queue') {
      for (const consumer of this.all('consumers')) if (consumer.queue === name) consumer.queue = to ?? null;
      for (const producer of this.all('producers')) {
        if (producer.exchange === '') producer.keys = producer.keys.map((key) => (key === name ? (to ?? key) : key));
        if (producer.properties.replyTo === name) put(producer.properties, 'replyTo', to);
      }
      for (const { arguments: table } of this.all('queues'))
        if (table[DEAD_LETTER] === '' && table[DEAD_LETTER_KEY] === name) table[DEAD_LETTER_KEY] = to ?? name;
    } else if (kind === 'exchange') {
      for (const producer of this.all('producers')) if (producer.exchange === name) producer.exchange = to ?? null;
      for (const queue of this.all('queues'))
        if (queue.arguments[DEAD_LETTER] === name) this.deadLetter(queue.name, to);
      for (const { arguments: table } of this.all('exchanges'))
        if (table[ALTERNATE] === name) put(table, ALTERNATE, to);
    }
  }

  deadLetter(queue: string, exchange: string | undefined): void {
    const table = this.get('queue', queue).arguments;
    put(table, DEAD_LETTER, exchange);
    // The broker refuses a dead-letter key with no exchange.
    if (exchange === undefined) put(table, DEAD_LETTER_KEY, undefined);
  }

  connect(from: Ref, to: Ref): void {
    if (from.kind === 'producer') {
      const target = to.kind === 'queue' ? { exchange: '', keys: [to.name] } : { exchange: to.name };
      Object.assign(this.get('producer', from.name), target);
    } else if (from.kind === 'exchange') this.#bind(from, to);
    else if (to.kind === 'exchange') this.deadLetter(from.name, to.name);
    else this.subscribe(to.name, from.name);
  }

  subscribe(name: string, queue: string | null): void {
    const consumer = this.get('consumer', name);
    const peers = this.all('consumers').filter((peer) => peer.queue === queue && peer !== consumer);
    // A new consumer that joins a queue's servers is one more of them.
    const joinsServers = peers.length > 0 && peers.every(({ behaviour }) => behaviour === 'reply');
    if (consumer.queue === null && consumer.behaviour === 'ack' && joinsServers) consumer.behaviour = 'reply';
    consumer.queue = queue;
  }

  #bind(from: Ref, to: Ref): void {
    const others = this.all('bindings').filter((binding) => joins(binding, from, to));
    this.design.bindings.push({
      vhost: this.#vhost,
      source: from.name,
      destination: to.name,
      destinationType: to.kind === 'queue' ? 'queue' : 'exchange',
      routingKey: '',
      arguments: {},
      ...(others.length === 0 ? this.#firstTerms(from.name) : this.#furtherTerms(from.name, others)),
    });
  }

  #routingOf(exchange: string): string | undefined {
    const spec = this.find('exchange', exchange);
    return spec ? routingOf(spec) : BUILT_IN_TYPES.get(exchange);
  }

  /** A first binding lets messages through, so that there is something to see. */
  #firstTerms(exchange: string): Partial<BindingSpec> {
    const producer = this.all('producers').find((each) => each.exchange === exchange);
    switch (this.#routingOf(exchange)) {
      case 'topic':
        return { routingKey: '#' };
      case 'direct':
        return { routingKey: producer?.keys[0] ?? '' };
      case 'headers':
        return { arguments: { 'x-match': 'all', ...producer?.headers } };
      case 'x-consistent-hash':
        return { routingKey: '1' };
      default:
        return {};
    }
  }

  /** A further binding differs from the others, and lets nothing new through until the user has filled it in. */
  #furtherTerms(exchange: string, others: BindingSpec[]): Partial<BindingSpec> {
    const isTaken = (number: number) =>
      others.some(
        ({ routingKey, arguments: table }) =>
          [`${number}`, `key-${number}`].includes(routingKey) || `header-${number}` in table,
      );
    let number = others.length + 1;
    while (isTaken(number)) number++;
    const type = this.#routingOf(exchange);
    if (type === 'headers') return { arguments: { 'x-match': 'all', [`header-${number}`]: 'value' } };
    return { routingKey: type === 'x-consistent-hash' ? `${number}` : `key-${number}` };
  }

  unbind(binding: BindingSpec): void {
    this.design.bindings.splice(this.design.bindings.indexOf(binding), 1);
  }

  /** Undoes `connect`, or takes away an alternate exchange. */
  disconnect(from: Ref, to: Ref, isAlternate: boolean): void {
    if (isAlternate) put(this.get('exchange', from.name).arguments, ALTERNATE, undefined);
    else if (from.kind === 'producer') this.get('producer', from.name).exchange = null;
    else if (to.kind === 'consumer') this.get('consumer', to.name).queue = null;
    else if (from.kind === 'queue') this.deadLetter(from.name, undefined);
    else for (const binding of this.all('bindings')) if (joins(binding, from, to)) this.unbind(binding);
  }

  pin(places: Iterable<[string, { x: number; y: number }]>): void {
    const vhost = this.#vhost;
    const pins = [...places].map(([id, { x, y }]) => ({ vhost, id, x: Math.round(x), y: Math.round(y) }));
    this.design.pins = [...this.design.pins.filter((pin) => pin.vhost !== vhost), ...pins];
  }
}
