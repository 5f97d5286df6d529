import amqplib from 'amqplib';
import { ignore, onRefusal, roundTrip, text } from '../conformance/helpers.js';
import { METHOD_IDS } from '../conformance/methods.js';

const defined = (object) => Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined));
const describe = (message) => ({ body: text(message), ...message.fields, ...defined(message.properties) });

/**
 * One connection with one working channel, both reopened when the broker closes them.
 * Everything that the broker sends unasked goes to `events`.
 */
export class Client {
  connection;
  channel;
  events = [];
  /** The queues that this client declared, and so may inspect even if they are exclusive. */
  queues = new Set();
  #profile;
  #inspector;
  #unsettled = [];
  #consumers = new Map();

  constructor(target, profile) {
    this.target = target;
    this.#profile = profile;
  }

  /** Returns once the broker has read all that was sent, and the client is open again if that closed it. */
  async ready() {
    if (this.channel) await roundTrip(this.channel).catch(ignore);
    if (!this.connection) await this.#connect();
    if (!this.channel) await this.#openChannel();
  }

  async #connect() {
    const { port, vhost } = this.target;
    this.connection = await amqplib.connect({ hostname: '127.0.0.1', port, vhost }, { noDelay: true });
    this.connection.on('error', ignore).on('close', () => {
      this.connection = undefined;
    });
    onRefusal(this.connection, vhost, (refusal, number) => {
      if (number !== this.#inspector?.ch) this.events.push(refusal);
    });
  }

  async #openChannel() {
    this.channel = await this.connection[this.#profile.confirms ? 'createConfirmChannel' : 'createChannel']();
    if (!this.#profile.confirms) await this.transact('select');
    await this.channel.prefetch(this.#profile.prefetch);
    this.#unsettled = [];
    this.#consumers.clear();
    this.channel.on('error', ignore).on('return', (message) => this.events.push({ returned: describe(message) }));
    this.channel.on('close', () => {
      this.channel = undefined;
    });
  }

  close() {
    return this.connection?.close();
  }

  /** A queue's counts, or `undefined` if it is gone or locked. Uses a channel of its own, so that it disturbs nothing. */
  async inspect(queue) {
    this.#inspector ??= (await this.connection.createChannel()).on('error', ignore).on('close', () => {
      this.#inspector = undefined;
    });
    return this.#inspector.checkQueue(queue).catch(ignore);
  }

  async declare(name, options) {
    const answer = await this.channel.assertQueue(name, options);
    this.queues.add(answer.queue);
    return answer;
  }

  publish(exchange, key, body, options) {
    return new Promise((resolve) => {
      this.channel.publish(exchange, key, Buffer.from(body), options, (error) =>
        resolve(error?.message ?? 'confirmed'),
      );
      if (!this.#profile.confirms) resolve();
    });
  }

  async get(queue, options) {
    const message = await this.channel.get(queue, options);
    if (message) this.#receive('got', message, options);
    return Boolean(message);
  }

  async consume(queue, options) {
    const { consumerTag } = options;
    // Deliveries from two queues would race for the channel's tags, so a second consumer joins the first.
    const [source = queue || 'absent'] = this.#consumers.values();
    if (this.#consumers.size >= this.#profile.consumersPerClient) return 'enough consumers';
    const receive = (message) => {
      if (message) return this.#receive('delivered', message, options);
      this.#consumers.delete(consumerTag);
      this.events.push('consumer cancelled');
    };
    this.#consumers.set(consumerTag, source);
    await this.channel.consume(source, receive, options);
    return { queue: source };
  }

  #receive(how, message, { noAck }) {
    if (!noAck) this.#unsettled.push(message.fields.deliveryTag);
    this.events.push({ [how]: describe(message) });
  }

  cancel(consumerTag) {
    this.#consumers.delete(consumerTag);
    return this.channel.cancel(consumerTag);
  }

  /** amqplib has no transaction methods, but can send any method by its id. */
  transact(name) {
    const [classId, methodId] = METHOD_IDS.get(`tx.${name}`);
    const id = (classId << 16) + methodId;
    return this.channel.rpc(id, {}, id + 1);
  }

  recover() {
    this.#unsettled = [];
    return this.channel.recover();
  }

  /** Gets a few messages if the client holds none. */
  async stockUp(queue) {
    if (this.#unsettled.length > 0 || !this.#profile.gets) return;
    for (let count = 0; count < 3 && (await this.get(queue, {})); count++);
  }

  /** Forgets the nth unsettled tag, or all up to it, and gives that tag. */
  release(nth, allUpTo) {
    const tag = this.#unsettled[nth % this.#unsettled.length];
    this.#unsettled = this.#unsettled.filter((other) => (allUpTo ? other > tag : other !== tag));
    return tag;
  }
}
