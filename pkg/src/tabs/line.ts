import { everyRealTime, realTime } from '#platform';
import { type Broadcast, openBroadcast } from './broadcast.ts';

/** The most notes that are posted together, and so handled in one turn of the other tab's event loop. */
const BATCH = 256;
/** A tab looks for signs of life at least this many times while it waits for one, and every so many milliseconds. */
const [TICKS, MAX_PERIOD] = [6, 500];

/**
 * Calls back with the milliseconds that have passed, a few times within `takeoverAfter`. Time that this tab itself spent
 * busy, frozen or asleep counts for little, so that it is not held against another.
 */
export function startTicking(takeoverAfter: number, callback: (elapsed: number) => void): () => void {
  const period = Math.min(takeoverAfter / TICKS, MAX_PERIOD);
  let last = realTime();
  return everyRealTime(period, () => {
    const elapsed = Math.min(realTime() - last, 2 * period);
    last = realTime();
    callback(elapsed);
  });
}

/** `count` is how many notes have been posted in all, these included. */
type Packet<Note> = [count: number, notes: Note[] | 'ping' | 'pong'];

export interface LineEnd<In> {
  /** Decides how long a note waits for others to go with. */
  soon(callback: () => void): void;
  receive(notes: In[]): void;
  /** Notes have been lost, as Chromium loses those that come while a tab is in the debugger. No more are received. */
  onBroken(): void;
}

/** One end of the line between a tab and the holder. */
export class Line<Out, In> {
  readonly name: string;
  /** For how many milliseconds the other end has said nothing. */
  silence = 0;
  readonly #end: LineEnd<In>;
  readonly #channel: Broadcast<Packet<Out>>;
  readonly #unsent: Out[] = [];
  #sent = 0;
  #received = 0;

  constructor(name: string, end: LineEnd<In>) {
    this.name = name;
    this.#end = end;
    this.#channel = openBroadcast(name, (packet: Packet<In>) => this.#receive(packet));
  }

  /** Once it is closed, this does nothing. */
  send(note: Out): void {
    const count = this.#unsent.push(note);
    if (count === BATCH) this.#flush();
    else if (count === 1) this.#end.soon(this.#flush);
  }

  /** Counts time as silence, and asks for a sign of life. */
  tick(elapsed: number): void {
    this.silence += elapsed;
    this.#post('ping');
  }

  close(): void {
    this.#flush();
    this.#channel.close();
  }

  readonly #flush = (): void => {
    this.#sent += this.#unsent.length;
    if (this.#unsent.length > 0) this.#post(this.#unsent.splice(0));
  };

  #post(notes: Packet<Out>[1]): void {
    this.#channel.post([this.#sent, notes]);
  }

  #receive([count, notes]: Packet<In>): void {
    this.silence = 0;
    if (typeof notes !== 'string') this.#received += notes.length;
    if (count !== this.#received) this.#end.onBroken();
    // A hidden tab's timers may run only once a minute, but it gets its messages at once.
    else if (notes === 'ping') this.#post('pong');
    else if (notes !== 'pong') this.#end.receive(notes);
  }
}
