import { realTime } from '#platform';
import type { Engine } from '../../engine/engine.ts';
import { Pipe, type PipeOptions } from '../../engine/pipe.ts';
import type { Ends } from '../../engine/transport.ts';
import { type News, SOCKET_WINDOW } from '../protocol.ts';

let lastPort = 1023;

/** The holder's end of a socket in another tab. */
export class Relay {
  readonly #pipe: Pipe;
  readonly #tell: (news: News) => void;
  /** What the tab has sent, of which the pipe has been offered the first. `'finish'` is the end of it. */
  readonly #incoming: (Uint8Array | 'finish')[] = [];
  #unread = 0;
  #lastPush = realTime();

  constructor(engine: Engine, options: PipeOptions, tell: (news: News) => void) {
    const push = (bytes: Uint8Array): boolean => {
      tell({ type: 'bytes', bytes });
      this.#lastPush = realTime();
      this.#unread += bytes.length;
      return this.#unread < SOCKET_WINDOW;
    };
    this.#tell = tell;
    this.#pipe = new Pipe(
      engine,
      { push, end: () => tell({ type: 'end' }), reset: () => tell({ type: 'reset' }) },
      options,
    );
  }

  /** Each tab counts its clients' ports by itself, so they are counted again here, to give each connection its own name. */
  connect({ client, server }: Ends): boolean {
    lastPort = (lastPort % 0xffff) + 1;
    return this.#pipe.connect({ client: { ...client, port: lastPort }, server });
  }

  receive(next: Uint8Array | 'finish'): void {
    if (this.#incoming.push(next) === 1) this.#offer();
  }

  /** The tab's client has read this many more bytes. */
  read(length: number): void {
    const wasFull = this.#unread >= SOCKET_WINDOW;
    this.#unread -= length;
    if (wasFull && this.#unread < SOCKET_WINDOW) this.#pipe.drained();
  }

  /** The client's tab keeps the time for heartbeats too, because a hidden holder's timers may run only once a minute. */
  keepAlive(): void {
    this.#pipe.keepAlive(realTime() - this.#lastPush);
  }

  close(): void {
    this.#incoming.length = 0;
    this.#pipe.destroy();
  }

  #offer(): void {
    const [next] = this.#incoming;
    if (next === 'finish') this.#pipe.finish(() => {});
    else if (next) this.#pipe.send(next, () => this.#onTaken(next));
  }

  #onTaken({ length }: Uint8Array): void {
    this.#tell({ type: 'taken', length });
    // Later, or a long run of small writes would nest as deep.
    Promise.resolve().then(() => {
      this.#incoming.shift();
      this.#offer();
    });
  }
}
