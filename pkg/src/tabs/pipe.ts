import type { PipeClient, PipeOptions } from '../engine/pipe.ts';
import type { Ends } from '../engine/transport.ts';
import type { WebPipe } from '../net/pipes.ts';
import type { Member, Resource } from './member.ts';
import { type News, SOCKET_WINDOW } from './protocol.ts';

/** This tab's end of a socket to the holder. It breaks with the holder, as a socket to a server does. */
export class TabPipe implements WebPipe, Resource {
  readonly #member: Member;
  readonly #client: PipeClient;
  readonly #options: PipeOptions;
  readonly #token: number;
  /** Bytes that were sent and that the broker has yet to take. */
  #untaken = 0;
  /** Bytes that the client was given while it was not keeping up. */
  #unread = 0;
  #onRoom: (() => void) | undefined;
  #onEnd: (() => void) | undefined;
  #isGone = false;

  constructor(member: Member, client: PipeClient, options: PipeOptions) {
    this.#member = member;
    this.#client = client;
    this.#options = options;
    this.#token = member.newToken();
  }

  connect(ends: Ends): Promise<boolean> {
    const accept = (isOpen: boolean): boolean => {
      if (this.#isGone) this.destroy();
      else if (isOpen) this.#member.resources.set(this.#token, this);
      return isOpen;
    };
    return this.#member.calls
      .make('always', 'openSocket', [this.#token, this.#options, ends], accept)
      .catch(() => false);
  }

  send(bytes: Uint8Array, done: () => void): void {
    this.#member.calls.tell('writeSocket', this.#token, bytes.slice());
    this.#untaken += bytes.length;
    if (this.#untaken < SOCKET_WINDOW) done();
    else this.#onRoom = done;
  }

  drained(): void {
    if (this.#unread > 0) this.#member.calls.tell('readSocket', this.#token, this.#unread);
    this.#unread = 0;
  }

  finish(done: () => void): void {
    this.#onEnd = done;
    this.#member.calls.tell('writeSocket', this.#token, 'finish');
  }

  destroy(): void {
    this.#forget();
    this.#member.calls.tell('closeSocket', this.#token);
  }

  hear(news: News): void {
    if (news.type === 'bytes') this.#push(news.bytes);
    else if (news.type === 'taken') this.#onTaken(news.length);
    else this.#end(news.type === 'end' ? 'end' : 'reset');
  }

  tick(): void {
    this.#member.calls.tell('keepSocketAlive', this.#token);
  }

  lost(): void {
    this.#end('reset');
  }

  closed(): void {
    this.#end('reset');
  }

  #push(bytes: Uint8Array): void {
    this.#unread += bytes.length;
    this.#member.errors.guard(() => this.#client.push(bytes) && this.drained());
  }

  #onTaken(length: number): void {
    this.#untaken -= length;
    const onRoom = this.#onRoom;
    if (this.#untaken >= SOCKET_WINDOW) return;
    this.#onRoom = undefined;
    onRoom?.();
  }

  #end(how: 'end' | 'reset'): void {
    this.#forget();
    this.#member.errors.guard(() => this.#client[how]());
    this.#onEnd?.();
  }

  #forget(): void {
    this.#isGone = true;
    this.#member.resources.delete(this.#token);
  }
}
