import { realTime } from '#platform';
import type { Engine } from '../engine/engine.ts';
import type { HandlerWatch, Unfinished } from '../engine/handler-watch.ts';
import type { TraceEvent } from '../trace.ts';
import {
  applicationsIntervals,
  canFollowScopes,
  currentScope,
  endWait,
  followScopes,
  liveTimers,
  runIn,
} from './scopes.ts';
import type { Cause, Scope, Timer, Wait } from './waits.ts';

/** One write to a client, with the deliveries in it. It has none if it is the end of the connection. */
interface Push extends Cause {
  readonly deliveries: readonly TraceEvent[];
}

/** Besides sockets, what can call back at any moment. Pipes and ports are left out: every test runner has some. */
const MAY_WAKE = /^(ProcessWrap|FSReq.*|GetAddrInfoReqWrap|ConnectWrap)$/;

/** Has `engine` see into its clients' handlers, where the runtime allows, until the function returned is called. */
export function watchHandlers(engine: Engine): () => void {
  if (!canFollowScopes) return () => {};
  engine.handlerWatch ??= new NodeHandlerWatch(engine);
  return engine.handlerWatch.retain();
}

class NodeHandlerWatch implements HandlerWatch {
  readonly #engine: Engine;
  /** The pushes whose work is waiting for something. */
  readonly #busy = new Set<Push>();
  /** By the connection's name: its `id`, and the scope of its last deliveries. */
  readonly #clients = new Map<string, { id: number | undefined; scope: Scope | undefined }>();
  /** The deliveries that are in the next bytes for each of those, by its `id`. */
  readonly #unsent = new Map<number, TraceEvent[]>();
  /** The deliveries that those have yet to settle, by the message's `id`. */
  readonly #unacked = new Map<number, TraceEvent[]>();
  /** How far the timers of disconnected clients have been moved on, in milliseconds, and how far when each was set. */
  #skipped = 0;
  readonly #skippedBefore = new WeakMap<Wait, number>();
  #users = 0;
  readonly #stopFollowing = followScopes();

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  retain(): () => void {
    this.#users++;
    return () => {
      if (--this.#users === 0) this.#stop();
    };
  }

  #stop(): void {
    this.#engine.handlerWatch = undefined;
    this.#stopFollowing();
    this.#engine.tracing.remove(this.#onEvent);
    for (const { waits } of this.#busy) for (const wait of waits) endWait(wait);
  }

  readonly #onEvent = (event: TraceEvent): void => {
    const { type, id, connection = 0, queue, reason } = event;
    const unsent = this.#unsent.get(connection);
    if (!unsent) return;
    const unacked = this.#unacked.get(id) ?? [];
    if (type === 'delivered') {
      unsent.push(event);
      if (unacked.push(event) === 1) this.#unacked.set(id, unacked);
    } else if (type === 'acked' || type === 'requeued' || type === 'rejected' || reason === 'deleted') {
      // A queue that has been deleted is not named.
      const index = unacked.findIndex((each) => each.connection === connection && each.queue === (queue ?? each.queue));
      if (index >= 0) unacked.splice(index, 1);
      if (unacked.length === 0) this.#unacked.delete(id);
    }
  };

  deliver(connection: string, push: () => void): void {
    const client = this.#clientNamed(connection);
    if (client.id !== undefined) {
      // The core has traced the deliveries in these bytes already.
      while (this.#engine.isOpen && this.#engine.tracing.announce());
      const deliveries = this.#unsent.get(client.id)?.splice(0) ?? [];
      if (deliveries.length > 0) client.scope = this.#newScope(deliveries);
    }
    // Bytes with no delivery, such as a confirm, are taken to answer the handler that had the last.
    runIn(client.scope, push);
  }

  #clientNamed(name: string) {
    const client = this.#clients.get(name) ?? { id: undefined, scope: undefined };
    if (client.id !== undefined || !this.#engine.isOpen) return client;
    // It has an id once its handshake is over.
    const connections = this.#engine.inspect('connections');
    client.id = connections.findLast((each) => each.name === name)?.id;
    if (client.id === undefined) return client;
    for (const [known, { id = 0 }] of this.#clients) {
      if (connections.some((each) => each.id === id)) continue;
      this.#clients.delete(known);
      this.#unsent.delete(id);
    }
    this.#clients.set(name, client);
    this.#unsent.set(client.id, []);
    this.#engine.tracing.add(this.#onEvent, 1, true);
    return client;
  }

  disconnect(tell: () => void): void {
    runIn(this.#newScope([]), tell);
  }

  #newScope(deliveries: TraceEvent[]): Scope {
    const push: Push = {
      deliveries,
      waits: new Set(),
      hasHandlers: deliveries.length > 0,
      isFollowed: () => this.#users > 0,
      onBusy: () => this.#busy.add(push),
      onWaitOver: () => {
        if (push.waits.size === 0) this.#busy.delete(push);
        this.#engine.activity.wake();
      },
    };
    return { cause: push, kind: 'handler', isIgnored: false };
  }

  outside<T>(action: () => T): T {
    return runIn(undefined, action);
  }

  ignoreCaller(): void {
    const scope = currentScope();
    if (scope) scope.isIgnored = true;
  }

  unfinished(horizon: number): Unfinished[] {
    return [...this.#busy].flatMap((push) => {
      const unacked = push.deliveries.filter((event) => this.#unacked.get(event.id)?.includes(event));
      // After the ack, a long or unreferenced timer is a library's housekeeping, such as closing an idle socket.
      const counts = ({ timer }: Wait): boolean =>
        !timer || unacked.length > 0 || (timer.hasRef() && timer._idleTimeout <= horizon);
      const waits = liveWaits(push).filter(counts);
      if (push.deliveries.length === 0) return [];
      return waits.map(({ kind, what, stack }) => ({
        deliveries: unacked.length > 0 ? unacked : push.deliveries,
        isPromise: kind === 'promise',
        what: stack?.place ? `${what} at ${stack.place}` : what,
      }));
    });
  }

  mayWakeWithin(ms: number): boolean {
    const isDue = (timer: Timer): boolean => timer.hasRef() && timer._idleStart + timer._idleTimeout <= realTime() + ms;
    const resources = process.getActiveResourcesInfo();
    const hasSockets = resources.filter((name) => name === 'TCPSocketWrap').length > this.#engine.sockets.tcpEnds;
    return hasSockets || liveTimers().some(isDue) || resources.some((name) => MAY_WAKE.test(name));
  }

  async skipReconnectDelay(): Promise<boolean> {
    const waits = this.#reconnecting();
    const timers = waits.filter((wait) => wait.timer);
    for (const wait of timers) if (!this.#skippedBefore.has(wait)) this.#skippedBefore.set(wait, this.#skipped);
    const due = (wait: Wait): number => (this.#skippedBefore.get(wait) ?? 0) + (wait.timer?._idleTimeout ?? 0);
    // A time-out must not fire ahead of the request that it guards.
    const first = waits.find(({ kind }) => kind === 'request') ?? timers.sort((one, other) => due(one) - due(other))[0];
    if (!first) return false;
    if (first.timer) {
      const { timer, scope } = first;
      const fire = this.#callbackOf(timer);
      this.#skipped = Math.max(this.#skipped, due(first));
      // Only the first tick of an interval comes early, since it may as well be a client's check for heartbeats.
      if (timer._repeat) endWait(first);
      else timer.close();
      runIn(scope, fire);
    }
    while (this.#engine.isOpen && first.scope.cause.waits.has(first) && !first.isOver()) {
      await this.#engine.activity.next();
    }
    return true;
  }

  tickIntervals(): void {
    // One may clear the next.
    for (const timer of applicationsIntervals()) if (!timer._destroyed) this.disconnect(this.#callbackOf(timer));
  }

  #callbackOf(timer: Timer): () => void {
    const { _onTimeout: callback, _timerArgs: args = [] } = timer;
    return () => this.#engine.errors.guard(() => callback.apply(timer, args));
  }

  cancelReconnects(): void {
    for (const { timer } of this.#reconnecting()) timer?.close();
  }

  #reconnecting(): Wait[] {
    const waits = [...this.#busy].filter((push) => push.deliveries.length === 0).flatMap(liveWaits);
    // An unreferenced interval is housekeeping, such as the broker's own for a socket that the client has opened.
    return waits.filter(({ timer }) => !timer?._repeat || timer.hasRef());
  }
}

function liveWaits({ waits }: Push): Wait[] {
  for (const wait of waits) if (wait.isOver() || wait.scope.isIgnored) endWait(wait);
  return [...waits];
}
