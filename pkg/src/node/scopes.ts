// Follows the work that some bytes start in a client, through its promises, timers and requests.
//
// The bytes are pushed in a scope, and whatever is made in a scope belongs to it, as with `AsyncLocalStorage`. That
// misses a loop that was already waiting for them, so a function that a scope wakes from an `await` gets a scope too.
import { createHook, executionAsyncResource } from 'node:async_hooks';
import * as v8 from 'node:v8';
import { CallStack } from './call-stack.ts';
import { type Cause, describeResource, type Scope, type Timer, type Wait } from './waits.ts';

const SCOPE = Symbol('leveret.scope');
const PARENT = Symbol('leveret.parent');
const SETTLED_IN = Symbol('leveret.settledIn');
const ORIGIN = Symbol('leveret.origin');

/** A promise, a timer or a request, with what is noted on it here. */
interface Resource {
  [SCOPE]?: Scope;
  /** The promise that this one is an `await` or a `then` of. */
  [PARENT]?: Resource;
  [SETTLED_IN]?: Scope;
  [ORIGIN]?: Origin;
}

/** Of a promise that was made by a handler. */
interface Origin {
  readonly serial: number;
  /** The serial of the promise that its chain of `then`s starts from. */
  readonly chainStart: number;
  readonly isApplications: boolean;
  readonly stack: CallStack;
  wait?: Wait;
}

/** Frames enough to see who is making a promise, and enough to see what a whole call started from. */
const SHALLOW = 6;
const DEEP = 64;

/** Set while `runIn` runs. */
let entered: { scope: Scope | undefined } | undefined;
let serial = 0;
/** The serial of the last promise that `Promise.race` made to return. */
let lastRace = 0;
/** The waits that end when their callback has run, by async id. */
const callbacks = new Map<number, Wait>();
let callbacksToPruneAt = 0;
/** The timers that have been set since the hooks were enabled, in a scope or not. */
const timers = new Set<Timer>();
let timersToPruneAt = 0;
/** Those that are intervals, and that the application set itself. */
const ownIntervals = new WeakSet<Timer>();

export function runIn<T>(scope: Scope | undefined, action: () => T): T {
  const outer = entered;
  entered = { scope };
  try {
    return action();
  } finally {
    entered = outer;
  }
}

export function currentScope(): Scope | undefined {
  if (entered) return entered.scope;
  const resource: Resource = executionAsyncResource();
  const own = ifFollowed(resource[SCOPE]);
  const waker = ifFollowed(resource[PARENT]?.[SETTLED_IN]);
  if (own?.kind === 'handler' || !waker || waker.cause === own?.cause) return own;
  if (own) own.isIgnored = true;
  // An application's function shares its scope with its callers, so that all of it is ignored if one is the test.
  resource[SCOPE] = waker.kind === 'application' ? waker : { cause: waker.cause, kind: 'woken', isIgnored: false };
  return resource[SCOPE];
}

function ifFollowed(scope: Scope | undefined): Scope | undefined {
  return scope?.cause.isFollowed() ? scope : undefined;
}

/** The scope for something that is being made in `scope`. A read loop's call of the application starts a handler. */
function scopeFor(scope: Scope, stack: CallStack): Scope {
  if (scope.kind !== 'woken') return scope;
  if (stack.startedBy === 'application') scope.kind = 'application';
  else if (stack.place) return { cause: scope.cause, kind: 'handler', isIgnored: false };
  return scope;
}

function onPromise(promise: Resource, parent: Resource | undefined): void {
  if (parent) promise[PARENT] = parent;
  const current = currentScope();
  if (!current) return;
  promise[SCOPE] = current;
  if (current.kind === 'application' || current.isIgnored || !current.cause.hasHandlers) return;
  const stack = new CallStack(onPromise, current.kind === 'woken' ? DEEP : SHALLOW);
  const scope = scopeFor(current, stack);
  promise[SCOPE] = scope;
  if (scope.kind === 'handler') notePromise(promise, parent?.[ORIGIN], parent !== undefined, scope, stack);
}

/**
 * A handler waits for each `await` and `then` that is the application's, or is on a promise of the application's.
 * Libraries keep others pending for as long as they live.
 */
function notePromise(promise: Resource, parent: Origin | undefined, isAwait: boolean, scope: Scope, stack: CallStack) {
  const isApplications = stack.isInApplication || (!isAwait && stack.isForApplication);
  const origin: Origin = { serial: ++serial, chainStart: parent?.chainStart ?? serial, isApplications, stack };
  promise[ORIGIN] = origin;
  if (stack.isRace && isAwait) {
    // The race is waited for in place of its runners, since a loser, such as a time-out, may never settle.
    if (parent) dropWaits(scope.cause, parent.chainStart, lastRace);
    return;
  }
  if (stack.isRace) lastRace = serial;
  const madeAt = isApplications ? stack : parent?.isApplications ? parent.stack : undefined;
  if (!madeAt || !(isAwait || stack.isRace)) return;
  origin.wait = { scope, serial, kind: 'promise', what: 'a promise', stack: madeAt, isOver: () => false };
  addWait(origin.wait);
}

function onSettled(promise: Resource): void {
  let scope = currentScope();
  // The application's function may have returned without making a promise that showed whose it is.
  if (scope?.kind === 'woken' && scope.cause.hasHandlers && promise[SCOPE]?.cause !== scope.cause) {
    scope = scopeFor(scope, new CallStack(onSettled, DEEP));
  }
  if (scope) promise[SETTLED_IN] = scope;
  // Or else a long chain of promises would keep all of its links alive.
  if (promise[PARENT]) promise[PARENT] = undefined;
  const wait = promise[ORIGIN]?.wait;
  if (wait) endWait(wait);
}

function onResource(id: number, type: string, _trigger: number, resource: Resource): void {
  if (type === 'PROMISE') return;
  if (type === 'Timeout') noteTimer(resource as Timer);
  const current = currentScope();
  if (!current) return;
  resource[SCOPE] = current;
  const wait = current.isIgnored ? undefined : describeResource(type, resource, current.cause);
  if (!wait) return;
  const needsStack = current.cause.hasHandlers && (type === 'Timeout' || current.kind === 'woken');
  const stack = needsStack ? new CallStack(onResource, DEEP) : undefined;
  const scope = stack ? scopeFor(current, stack) : current;
  resource[SCOPE] = scope;
  const added = { ...wait, scope, serial: ++serial, stack, id };
  if (callbacks.size > callbacksToPruneAt) pruneCallbacks();
  callbacks.set(id, added);
  addWait(added);
}

/** A cleared timer never calls back, and its wait holds the messages of its handler. */
function pruneCallbacks(): void {
  for (const wait of callbacks.values()) if (wait.isOver()) endWait(wait);
  callbacksToPruneAt = 2 * callbacks.size + 64;
}

function afterCallback(id: number): void {
  const wait = callbacks.get(id);
  if (wait) endWait(wait);
}

function addWait(wait: Wait): void {
  const { cause } = wait.scope;
  if (cause.waits.add(wait).size === 1) cause.onBusy();
}

export function endWait(wait: Wait): void {
  const { cause } = wait.scope;
  if (wait.id !== undefined) callbacks.delete(wait.id);
  if (cause.waits.delete(wait)) cause.onWaitOver();
}

function dropWaits({ waits }: Cause, from: number, before: number): void {
  for (const wait of waits) if (wait.serial >= from && wait.serial < before) endWait(wait);
}

function noteTimer(timer: Timer): void {
  if (timers.size > timersToPruneAt) timersToPruneAt = 2 * liveTimers().length + 64;
  timers.add(timer);
  if (timer._repeat && new CallStack(onResource, SHALLOW).madeBy === 'application') ownIntervals.add(timer);
}

export function applicationsIntervals(): Timer[] {
  return liveTimers().filter((timer) => ownIntervals.has(timer) && timer.hasRef());
}

export function liveTimers(): Timer[] {
  for (const timer of timers) if (timer._destroyed) timers.delete(timer);
  return [...timers];
}

/** Bun and Deno have these modules, but their hooks do not see timers. */
export const canFollowScopes = !process.versions.bun && !process.versions.deno;

let users = 0;
let stopHooks: (() => void) | undefined;

/** Follows scopes until the function returned is called. It slows every promise in the thread a little. */
export function followScopes(): () => void {
  if (users++ === 0) {
    const resources = createHook({ init: onResource, after: afterCallback }).enable();
    const stopPromises = v8.promiseHooks.createHook({ init: onPromise as v8.Init, settled: onSettled as v8.Settled });
    stopHooks = () => {
      stopPromises();
      resources.disable();
      callbacks.clear();
      timers.clear();
    };
  }
  return () => {
    if (--users === 0) stopHooks?.();
  };
}
