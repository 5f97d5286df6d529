// Generators of names and options. The pools are small, so that operations keep meeting each other.
import { typed } from '../conformance/helpers.js';
import { EXCHANGES, QUEUES } from './profiles.js';
import { Random } from './random.js';

const ODD_QUEUES = ['', '', 'absent', 'amq.q', 'q1\n'];
const ODD_EXCHANGES = ['', 'absent', 'amq.x', 'amq.direct', 'amq.topic', 'x1\n'];
const KEYS = ['a', 'a', 'a', 'b', 'a.b', 'a.b', 'a.b.a', '', '.', 'a.', '*'];
const PATTERNS = [...KEYS, '#', '#', '*.*', 'a.*', 'a.#', '#.a', '#.b.#', '*.#'];
const FIELDS = [1, 1, typed('long', 1), typed('double', 1), '1', true, null];
const HEADERS = { h: [0.5, ...FIELDS], i: [0.3, ...FIELDS], 'x-j': [0.2, 1] };
const MATCH = { 'x-match': [0.4, 'all', 'all', 'any', 'any', 'any', 'all-with-x', 'any-with-x', 'no-such'] };
const ODD_PROPERTIES = {
  userId: [0.5, 'other'],
  expiration: [0.5, '-1', 'soon'],
  replyTo: [0.2, 'amq.rabbitmq.reply-to'],
};
const EXCHANGE_OPTIONS = {
  durable: [0.2, false],
  autoDelete: [0.2, true],
  internal: [0.08, true],
  alternateExchange: [0.3, ...EXCHANGES, 'absent'],
};
// No `reject-publish`: RabbitMQ applies a new limit under the old overflow mode, and Leveret under the new.
const OPERATOR_POLICY = { 'max-length': [0.6, 0, 1, 2], overflow: [0.3, 'drop-head'] };
const POLICY = {
  ...OPERATOR_POLICY,
  'message-ttl': [0.15, 0, 3_600_000],
  'dead-letter-exchange': [0.5, '', 'x1'],
  'dead-letter-routing-key': [0.5, ...QUEUES],
  'alternate-exchange': [0.2, ...EXCHANGES],
  'delivery-limit': [0.1, 1],
};

export class Values extends Random {
  #usual = new Map();
  #bindings = { queue: [], exchange: [] };
  #messages = 0;
  /** A refusal closes the channel, so only runs that make few mistakes reach the deeper states. */
  #sloppiness = this.pick([0, 0.3, 1]);

  constructor(seed, profile) {
    super(seed);
    this.profile = profile;
  }

  #slips = (probability) => this.chance(probability * this.#sloppiness);

  queue = () => this.pick(this.#slips(0.06) ? ODD_QUEUES : QUEUES);
  exchange = () => this.pick(this.#slips(0.08) ? ODD_EXCHANGES : EXCHANGES);
  consumerTag = () => this.pick(['c1', 'c2', 'c3']);

  /** Mostly the settings that this name had before, since a refused redeclare leads nowhere. */
  #settingsOf(name, generate) {
    if (!this.#usual.has(name)) this.#usual.set(name, generate());
    return this.#slips(0.2) ? generate() : this.#usual.get(name);
  }

  queueDeclaration(name = this.queue()) {
    const { queueOptions, queueArguments, oddArguments } = this.profile;
    const options = this.#settingsOf(`queue ${name}`, () => ({
      ...this.some(queueOptions),
      arguments: this.some(queueArguments),
    }));
    return [
      name,
      this.#slips(0.08) ? { ...options, arguments: { ...options.arguments, ...this.some(oddArguments) } } : options,
    ];
  }

  exchangeDeclaration(name = this.exchange()) {
    const generate = () => [this.pick(['direct', 'fanout', 'topic', 'topic', 'headers']), this.some(EXCHANGE_OPTIONS)];
    return [name, ...this.#settingsOf(`exchange ${name}`, generate)];
  }

  /** `kind` is that of the destination: `queue` or `exchange`. */
  binding(kind) {
    const binding = [this[kind](), this.exchange(), this.pick(PATTERNS), this.some({ ...MATCH, ...HEADERS })];
    this.#bindings[kind].push(binding);
    return binding;
  }

  earlierBinding = (kind) => (this.chance(0.8) && this.pick(this.#bindings[kind])) || this.binding(kind);

  publication() {
    const { spread, publishOptions } = this.profile;
    const body = `m${++this.#messages}`;
    const options = { ...this.some(publishOptions), ...(this.#slips(0.05) && this.some(ODD_PROPERTIES)) };
    if (!this.chance(spread)) return ['', this.queue(), body, options];
    const exchange = this.exchange();
    const keys = exchange === '' ? QUEUES : KEYS;
    const copies = this.some({ CC: [0.15, ...keys], BCC: [0.1, ...keys] });
    return [exchange, this.pick(keys), body, { ...options, ...copies, headers: this.some(HEADERS) }];
  }

  consumeOptions() {
    const { consumeOptions, consumeArguments } = this.profile;
    return { consumerTag: this.consumerTag(), ...this.some(consumeOptions), arguments: this.some(consumeArguments) };
  }

  policy() {
    // RabbitMQ breaks a tie between priorities arbitrarily, so each name has its own.
    const priority = this.below(3);
    const operator = this.chance(0.25);
    const pattern = this.pick(['.*', '^q', '1$', '[23]']);
    const applyTo = this.pick(
      operator ? ['queues'] : ['all', 'queues', 'classic_queues', 'quorum_queues', 'exchanges'],
    );
    return [
      `p${priority}`,
      { pattern, applyTo, priority, operator, definition: this.some(operator ? OPERATOR_POLICY : POLICY) },
    ];
  }
}
