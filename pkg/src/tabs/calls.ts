import { copyArgument } from './copies.ts';
import { type PackedError, TakeoverError, unpackError } from './errors.ts';
import type { Service } from './holder/service.ts';
import type { Request } from './protocol.ts';

export type Method = keyof Service;
export type Arguments<Name extends Method> = Parameters<Service[Name]>;
export type Answer<Name extends Method> = Awaited<ReturnType<Service[Name]>>;

/** What becomes of a call that is unanswered when its holder goes. */
export type Resend =
  /** Doing it twice does no harm, so it goes to the next holder. */
  | 'always'
  /** It goes to the next only if it is known not to have run. */
  | 'unless-run'
  /** It means nothing to any other. */
  | 'never';

/** How many milliseconds calls wait while none is answered. */
const STALL_LIMIT = 30_000;
/** These may take long even with a healthy holder, so they have no time limit. */
const UNTIMED: ReadonlySet<string> = new Set<Method>(['requestCopy', 'drainShovel']);

interface Call {
  readonly request: Request;
  readonly resend: Resend;
  isSent: boolean;
  resolve(value: unknown): void;
  reject(error: Error): void;
}

/** A tab's calls, from when they are made until they are answered or given up. */
export class Calls {
  /** In the order that they were made. */
  readonly #waiting = new Map<number, Call>();
  #send: ((request: Request) => void) | undefined;
  #lastId = 0;
  #stalledFor = 0;
  #closedBy: Error | undefined;

  get isEmpty(): boolean {
    return this.#waiting.size === 0;
  }

  /** `accept` runs as the answer comes, before anything that the holder said after it. */
  make<Name extends Method, Result = Answer<Name>>(
    resend: Resend,
    method: Name,
    args: Arguments<Name>,
    accept = (answer: Answer<Name>) => answer as Result,
  ): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.#closedBy) throw this.#closedBy;
      if (resend === 'never' && !this.#send) throw new TakeoverError('STALE_DELIVERY');
      const request: Request = [0, method, args.map(copyArgument)];
      this.#add({ request, resend, isSent: false, resolve: (value) => resolve(accept(value as Answer<Name>)), reject });
    });
  }

  /** For what needs no answer, and means nothing to another holder. The arguments are not copied. */
  tell<Name extends Method>(method: Name, ...args: Arguments<Name>): void {
    this.#send?.([0, method, args]);
  }

  answer(id: number, value: unknown, error: PackedError | undefined): void {
    const call = this.#waiting.get(id);
    this.#waiting.delete(id);
    this.#stalledFor = 0;
    if (error) call?.reject(unpackError(error));
    else call?.resolve(value);
  }

  /** There is a holder. The calls that `restore` makes go ahead of those that were waiting. */
  connect(send: (request: Request) => void, restore: () => void): void {
    const held = [...this.#waiting.values()];
    this.#waiting.clear();
    this.#send = send;
    restore();
    for (const call of held) this.#add(call);
  }

  /** The holder has gone, and ran no call after `lastRun`. */
  disconnect(lastRun: number): void {
    this.#send = undefined;
    for (const [id, call] of this.#waiting) {
      if (call.isSent && id <= lastRun && call.resend !== 'always')
        this.#fail(id, new TakeoverError('OUTCOME_UNKNOWN'));
      else if (call.resend === 'never') this.#fail(id, new TakeoverError('STALE_DELIVERY'));
      else if (id > lastRun) call.isSent = false;
    }
  }

  tick(elapsed: number): void {
    const overdue = [...this.#waiting].filter(([, { request }]) => !this.#send || !UNTIMED.has(request[1]));
    this.#stalledFor = overdue.length > 0 ? this.#stalledFor + elapsed : 0;
    if (this.#stalledFor < STALL_LIMIT) return;
    this.#stalledFor = 0;
    for (const [id, { isSent }] of overdue) this.#fail(id, new TakeoverError(isSent ? 'OUTCOME_UNKNOWN' : 'NO_HOLDER'));
  }

  /** Has every later call reject with `error`. */
  refuse(error: Error): void {
    this.#closedBy ??= error;
  }

  close(error: Error): void {
    this.refuse(error);
    this.#send = undefined;
    for (const id of this.#waiting.keys()) this.#fail(id, error);
  }

  /** It gets a new id each time, so that ids rise in the order that the holder gets them. */
  #add(call: Call): void {
    const [, method, args] = call.request;
    this.#waiting.set(++this.#lastId, call);
    this.#send?.([this.#lastId, method, args]);
    call.isSent ||= this.#send !== undefined;
  }

  #fail(id: number, error: Error): void {
    this.#waiting.get(id)?.reject(error);
    this.#waiting.delete(id);
  }
}
