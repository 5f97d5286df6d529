import { Broker, type Channel, type Connection } from 'leveret';
import { toFields } from './json.ts';
import {
  active,
  type BindingSpec,
  type Design,
  type ExchangeSpec,
  isBuiltIn,
  keyOf,
  parseDesign,
  type QueueSpec,
  type Release,
} from './schema.ts';

/** Lends a broker for as long as `use` runs. A browser allows only so many at once. */
export function withBroker<Result>(rabbitmq: Release, use: (broker: Broker) => Result): Result {
  const broker = new Broker({ clock: 'manual', rabbitmq });
  try {
    return use(broker);
  } finally {
    broker.close();
  }
}

/** Those of `parts` that `others` has no exact copy of. */
export function without<Part>(parts: Part[], others: Part[]): Part[] {
  const known = new Set(others.map((other) => JSON.stringify(other)));
  return parts.filter((part) => !known.has(JSON.stringify(part)));
}

/** Makes a broker's topology follow a design. Queues that a change does not touch keep their messages. */
export class Topology {
  readonly #broker: Broker;
  readonly #owners = new Map<string, Connection>();
  #design = parseDesign({});

  constructor(broker: Broker) {
    this.#broker = broker;
  }

  /** The connection that declares everything in a vhost, and so owns its exclusive queues. */
  owner(vhost: string): Connection {
    const owner = this.#owners.get(vhost) ?? this.#broker.connect({ vhost });
    this.#owners.set(vhost, owner);
    return owner;
  }

  /** A refusal closes its channel, so each use has a new one. */
  use<Result>(vhost: string, action: (channel: Channel) => Result): Result {
    const channel = this.owner(vhost).channel();
    try {
      return action(channel);
    } finally {
      channel.close();
    }
  }

  follow(whole: Design): void {
    const [broker, old] = [this.#broker, this.#design];
    const [exchanges, queues, bindings] = [active(whole.exchanges), active(whole.queues), active(whole.bindings)];
    const design = { ...whole, exchanges, queues, bindings };
    for (const vhost of without(design.vhosts, old.vhosts)) broker.addVhost(vhost);
    for (const { name, vhost, operator } of without(old.policies, design.policies)) {
      broker.clearPolicy(name, { vhost, operator });
    }
    for (const { name, ...policy } of without(design.policies, old.policies)) broker.setPolicy(name, policy);
    for (const binding of without(old.bindings, bindings)) this.#bind(binding, 'unbind');
    for (const { vhost, name } of without(old.queues, queues)) this.use(vhost, (on) => on.deleteQueue(name));
    for (const { vhost, name } of without(old.exchanges, exchanges)) {
      if (!isBuiltIn(name)) this.use(vhost, (on) => on.deleteExchange(name));
    }
    // All of it, because declaring twice is harmless, and what has expired or deleted itself comes back.
    for (const exchange of exchanges) this.#declareExchange(exchange);
    const existing = new Set(broker.inspect('queues').map(keyOf));
    for (const queue of queues) if (!existing.has(keyOf(queue))) this.#declareQueue(queue);
    for (const binding of bindings) this.#bind(binding, 'bind');
    this.#design = design;
  }

  #declareExchange({ vhost, name, type, durable, autoDelete, internal, arguments: table }: ExchangeSpec): void {
    const options = { durable, autoDelete, internal, arguments: toFields(table) };
    this.use(vhost, (channel) => channel.declareExchange(name, type, options));
  }

  #declareQueue({ vhost, name, durable, autoDelete, exclusive, arguments: table }: QueueSpec): void {
    const options = { durable, autoDelete, exclusive, arguments: toFields(table) };
    this.use(vhost, (channel) => channel.declareQueue(name, options));
  }

  #bind(binding: BindingSpec, verb: 'bind' | 'unbind'): void {
    const method = `${verb}${binding.destinationType === 'queue' ? 'Queue' : 'Exchange'}` as const;
    this.use(binding.vhost, (channel) =>
      channel[method](binding.destination, binding.source, binding.routingKey, toFields(binding.arguments)),
    );
  }
}
