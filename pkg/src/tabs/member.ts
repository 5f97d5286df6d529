import { ErrorRoute } from '../engine/error-route.ts';
import { closedError } from '../errors.ts';
import { inUseError, type Unlock } from '../storage/disk.ts';
import { lock } from '../storage/web-lock.ts';
import { Calls } from './calls.ts';
import { Candidate } from './holder/candidate.ts';
import type { Store } from './holder/term.ts';
import { Line, startTicking } from './line.ts';
import {
  type Announcement,
  type Lobby,
  type News,
  type Notice,
  openLobby,
  type Request,
  VERSION,
  whenReleased,
} from './protocol.ts';

/** Something of this tab's that has a counterpart at the holder: a consumer, a socket, a shovel, its declarations. */
export interface Resource {
  /** There is a new holder, which knows nothing of it. */
  restore?(): void;
  hear?(news: News): void;
  tick?(): void;
  /** The holder has gone. */
  lost?(): void;
  /** The shared broker has closed. */
  closed?(): void;
}

/** This tab's time with one holder. Delivery tags count within it. */
interface Session {
  readonly term: string;
  readonly line: Line<Request, Notice>;
  readonly stopWatching: () => void;
}

/** No later, so that a call that is made as the page unloads still goes out. */
const inMicrotask = (callback: () => void): unknown => Promise.resolve().then(callback);

/** One tab's part in a shared broker. It follows whoever holds the store, and takes over from one that falls silent. */
export class Member {
  readonly calls = new Calls();
  readonly errors = new ErrorRoute();
  /** By token, which is the number that the holder sends their news with. They are restored in this order. */
  readonly resources = new Map<number, Resource>();
  readonly #tab: string;
  readonly #takeoverAfter: number;
  readonly #locks: Unlock[];
  readonly #lobby: Lobby;
  readonly #candidate: Candidate;
  readonly #stopTicking: () => void;
  readonly #sessions = new WeakSet<object>();
  #session: Session | undefined;
  #fencedOut: readonly string[] = [];
  /** For how many milliseconds there has been no session, and no word of a tab that is opening the store. */
  #silence = 0;
  /** Each steal in a row doubles the wait for the next, so that tabs do not take turns to interrupt a slow opening. */
  #steals = 0;
  #lastToken = 0;
  #hasJoined = false;
  #stopping: Promise<void> | undefined;

  static async join(store: Store): Promise<Member> {
    // Shared, which keeps out `Broker.open` and is kept out by it: a broker of that kind cannot be taken over from.
    const unlockStore = await lock(store.name, 'shared');
    const tab = crypto.randomUUID();
    return new Member(store, `leveret:${tab}`, [unlockStore, await lock(tab)]);
  }

  private constructor(store: Store, tab: string, locks: Unlock[]) {
    this.#tab = tab;
    this.#takeoverAfter = store.takeoverAfter;
    this.#locks = locks;
    this.#lobby = openLobby(store.name, (heard, version) => this.#hear(heard, version));
    this.#candidate = new Candidate(store, (error) => this.#onFailure(error as Error));
    this.#stopTicking = startTicking(store.takeoverAfter, (elapsed) => this.#tick(elapsed));
    this.#lobby.announce({ type: 'who' });
  }

  get isHolder(): boolean {
    return this.#candidate.isHolder;
  }

  /** What a message that is delivered now can be acknowledged on. */
  get session(): object | undefined {
    return this.#session;
  }

  hasHad(session: object): boolean {
    return this.#sessions.has(session);
  }

  newToken(): number {
    return ++this.#lastToken;
  }

  /** Waits for the calls that have been made, and stops. */
  async leave(): Promise<void> {
    const left = this.#session || !this.calls.isEmpty ? this.calls.make('always', 'leave', []) : undefined;
    this.calls.refuse(closedError('broker'));
    this.#closeResources();
    // If no holder answers, whoever made those calls is told so.
    await left?.catch(() => {});
    await this.stop();
  }

  /** Gives up the store and the locks. Calls that wait, and all later ones, reject with `error`. */
  stop(error: Error = closedError('broker')): Promise<void> {
    this.#stopping ??= this.#stop(error);
    return this.#stopping;
  }

  async #stop(error: Error): Promise<void> {
    this.#stopTicking();
    this.#lobby.close();
    this.calls.close(error);
    this.#closeResources();
    this.#endSession();
    await this.#candidate.stop();
    await Promise.all(this.#locks.map((unlock) => unlock()));
  }

  #closeResources(): void {
    for (const resource of this.resources.values()) resource.closed?.();
    this.resources.clear();
  }

  /** At first it is for `openShared` to reject with. Later on, this tab or another tries again. */
  #onFailure(error: Error): void {
    if (this.#hasJoined) this.errors.report(error);
    else this.stop(error);
  }

  #hear(heard: Announcement, version: unknown): void {
    if (heard.type !== 'opening' && heard.type !== 'holding') return;
    if (version !== VERSION) {
      const error = inUseError('the store is in use by another version of Leveret: reload or close the older tab');
      this.#onFailure(error);
      this.stop(error);
    } else if (!this.#fencedOut.includes(heard.term) && !this.#isServedBy(heard)) {
      this.#endSession();
      this.#silence = 0;
      if (heard.type === 'holding') this.#beginSession(heard.term, heard.fencedOut);
    }
  }

  /** If the line is silent and the holder does not list it, the holder missed the join, or its goodbye was lost. */
  #isServedBy(holder: { term: string; lines?: readonly string[] }): boolean {
    if (this.#session?.term !== holder.term) return false;
    const { silence, name } = this.#session.line;
    return silence === 0 || (holder.lines?.includes(name) ?? true);
  }

  /** Calls wait for the welcome, since a channel drops what is posted before the other end listens. */
  #beginSession(term: string, fencedOut: readonly string[]): void {
    const name = `leveret-line:${crypto.randomUUID()}`;
    const line: Session['line'] = new Line(name, {
      soon: inMicrotask,
      receive: (notices) => {
        for (const notice of notices) if (this.#session?.line === line) this.#receive(line, notice);
      },
      onBroken: () => this.#seekHolder(),
    });
    this.#fencedOut = fencedOut;
    this.#session = { term, line, stopWatching: whenReleased(term, () => this.#seekHolder()) };
    this.#sessions.add(this.#session);
    this.#lobby.announce({ type: 'join', term, tab: this.#tab, line: name });
  }

  #endSession(lastRun = Number.POSITIVE_INFINITY): void {
    const session = this.#session;
    if (!session) return;
    this.#session = undefined;
    session.stopWatching();
    session.line.close();
    this.calls.disconnect(lastRun);
    for (const resource of this.resources.values()) resource.lost?.();
  }

  #seekHolder(lastRun?: number): void {
    this.#endSession(lastRun);
    if (!this.#stopping) this.#lobby.announce({ type: 'who' });
  }

  #receive(line: Session['line'], notice: Notice): void {
    if (notice.type === 'news') {
      this.resources.get(notice.token)?.hear?.(notice.news);
    } else if (notice.type === 'answer') {
      this.calls.answer(notice.id, notice.value, notice.error);
    } else if (notice.type === 'goodbye') {
      this.#seekHolder(notice.lastRun);
    } else {
      this.#hasJoined = true;
      this.#steals = 0;
      const restore = (): void => {
        for (const resource of this.resources.values()) resource.restore?.();
      };
      this.calls.connect((request) => line.send(request), restore);
    }
  }

  #tick(elapsed: number): void {
    const line = this.#session?.line;
    this.calls.tick(elapsed);
    for (const resource of this.resources.values()) resource.tick?.();
    const isAnswered = line?.silence === 0;
    line?.tick(elapsed);
    this.#silence = line?.silence ?? this.#silence + elapsed;
    if (this.#silence > this.#takeoverAfter * 2 ** this.#steals) {
      this.#silence = 0;
      this.#steals++;
      this.#endSession();
      this.#candidate.steal();
    } else if (!isAnswered) {
      this.#lobby.announce({ type: 'who' });
    }
  }
}
