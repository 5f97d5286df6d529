import { Client as Stomp } from '../conformance/stomp/client.js';
import { Client } from './client.js';

/** RabbitMQ has no text for it, and Leveret has. */
const isBare = ({ headers }) => headers.message === 'Processing error';

/** An AMQP client that has a STOMP connection too, which is also opened again when the broker closes it. */
export class StompClient extends Client {
  stomp;
  /** The headers of its subscription. It has one at most, since deliveries from two queues would race for tags. */
  subscription;
  /** The ids of the messages that it has not settled. */
  held = [];
  /** That of the last message that had one. */
  replyTo;
  #version = '1.2';
  #session;

  async ready() {
    if (this.stomp) await this.#takeFrames();
    if (!this.stomp?.isOpen) await this.#connect();
    await super.ready();
  }

  async #connect() {
    this.stomp = new Stomp(this.target);
    this.#session = (await this.stomp.logIn({ 'accept-version': this.#version })).headers.session;
    [this.subscription, this.held] = [undefined, []];
  }

  async #takeFrames() {
    const isOpen = await this.stomp.roundTrip();
    const frames = this.stomp.frames.splice(0);
    for (const frame of frames) if (frame.command === 'MESSAGE') this.#receive(frame);
    const errors = frames.filter(({ command }) => command === 'ERROR');
    // Around the error that ends a connection, RabbitMQ may report others, by a race between its reader and its channel.
    for (const error of isOpen ? errors : errors.filter((each) => !isBare(each)).slice(-1)) {
      this.events.push(isBare(error) ? error.headers.message : this.#mask(this.stomp.describe(error)));
      if (error.headers.subscription !== undefined) this.subscription = undefined;
    }
    if (!isOpen) this.events.push('hang-up');
  }

  #receive({ headers, lines, body }) {
    if (this.subscription?.ack && !headers.subscription?.startsWith('/temp')) this.held.push(headers['message-id']);
    this.replyTo = headers['reply-to'] ?? this.replyTo;
    this.events.push(this.#mask(`MESSAGE ${lines.join(' ')} ${body}`));
  }

  #mask = (line) => line.replaceAll(this.#session, 'session').replace(/stomp-subscription-[\w-]{22}/, 'its queue');

  async send(headers, body) {
    const receipt = headers.transaction ? undefined : 'sent';
    this.stomp.write('SEND', { ...headers, receipt }, body);
    if (!receipt) return;
    const answer = await this.stomp.next((each) => each.command === 'ERROR' || each.headers['receipt-id'] === receipt);
    if (answer.command === 'ERROR') this.stomp.frames.unshift(answer);
  }

  settle(command, id, headers) {
    this.stomp.write(command, { [this.#version === '1.2' ? 'id' : 'message-id']: id, ...headers });
  }

  async reconnect(version) {
    await this.stomp.disconnect();
    [this.stomp, this.#version] = [undefined, version];
  }

  close() {
    this.stomp?.socket.destroy();
    return super.close();
  }
}
