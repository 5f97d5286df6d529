import type { Settings } from '../shovel/options.ts';
import { retryWarning, type Shovel } from '../shovel/shovel.ts';
import { WEB_HOST } from '../shovel/web-socket.ts';
import { TakeoverError, unpackError } from './errors.ts';
import type { Route } from './holder/shovels.ts';
import type { Member, Resource } from './member.ts';
import type { News } from './protocol.ts';

/** This tab's share in a shovel, which runs beside the store and starts again with each new holder. */
export class TabShovel implements Shovel, Resource {
  readonly #member: Member;
  readonly #token: number;
  readonly #route: Route;
  readonly #onError: Settings['onError'];
  #state: Shovel['state'] = 'connecting';
  #moved = 0;
  /** How many of those were moved by earlier holders. */
  #movedBefore = 0;
  #hasStarted = false;
  #hasWarned = false;
  #closing: Promise<void> | undefined;

  static async start(member: Member, settings: Settings): Promise<Shovel> {
    const shovel = new TabShovel(member, settings);
    const token = shovel.#token;
    // At once, since an answer waits for storage, and news can overtake it.
    member.resources.set(token, shovel);
    try {
      await member.calls.make('always', 'startShovel', [token, shovel.#route], () => (shovel.#hasStarted = true));
      return shovel;
    } catch (error) {
      member.resources.delete(token);
      throw error;
    }
  }

  private constructor(member: Member, { onError, ...route }: Settings) {
    this.#member = member;
    this.#token = member.newToken();
    this.#route = route;
    this.#onError = onError;
  }

  get moved(): number {
    return this.#moved;
  }

  get state(): Shovel['state'] {
    return this.#closing ? 'closed' : this.#state;
  }

  readonly drained = (): Promise<void> => this.#member.calls.make('always', 'drainShovel', [this.#token]);

  readonly close = (): Promise<void> => {
    // It can fail only with its holder, which ends the shovel as well.
    const forget = (): void => void this.#member.resources.delete(this.#token);
    this.#closing ??= this.#member.calls.make('never', 'stopShovel', [this.#token]).then(forget, forget);
    return this.#closing;
  };

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  restore(): void {
    // Until then, its first call goes to each new holder.
    if (!this.#hasStarted) return;
    this.#member.calls.make('never', 'startShovel', [this.#token, this.#route]).catch((error) => {
      // If this holder has gone too, the next is asked.
      if (error instanceof TakeoverError || this.#closing) return;
      this.close();
      this.#member.errors.report(error);
    });
  }

  hear(news: News): void {
    if (news.type === 'progress') {
      this.#moved = this.#movedBefore + news.moved;
      this.#state = news.isRunning ? 'running' : 'connecting';
      this.#hasWarned &&= !news.isRunning;
    } else if (news.type === 'failure') {
      this.#report(unpackError(news.error));
    }
  }

  lost(): void {
    this.#movedBefore = this.#moved;
    this.#state = 'connecting';
  }

  closed(): void {
    this.#closing ??= Promise.resolve();
  }

  #report(error: Error): void {
    if (this.#onError) this.#member.errors.guard(this.#onError, error);
    else if (!this.#hasWarned) WEB_HOST.warn(retryWarning(this.#route.from.queue, error));
    this.#hasWarned = true;
  }
}
