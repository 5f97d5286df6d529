// Takes over the global `WebSocket` with a proxy, which leaves the sockets that no route wants to the real one.
import { readUrl } from './url.ts';

export interface Route {
  takes(url: URL): boolean;
  answer(url: URL, protocols: string | Iterable<string> | undefined): object;
}

interface Routing {
  /** The last that takes a URL gets the socket. */
  readonly routes: Route[];
  /** The sockets that routes have made. */
  readonly made: WeakSet<object>;
  /** What each of our proxies stands in front of. */
  readonly wrapped: WeakMap<object, typeof WebSocket>;
}

// Registered, so that every copy of this module shares one list of routes.
const ROUTING: unique symbol = Symbol.for('leveret.webSockets');

function shared(): Routing {
  const holder = globalThis as { [ROUTING]?: Routing };
  holder[ROUTING] ??= { routes: [], made: new WeakSet(), wrapped: new WeakMap() };
  return holder[ROUTING];
}

/** Returns a function that removes it. */
export function addRoute(route: Route): () => void {
  const { routes, wrapped } = shared();
  install();
  routes.push(route);
  return () => {
    if (!routes.includes(route)) return;
    routes.splice(routes.indexOf(route), 1);
    // If another library has wrapped ours since, ours stays under it and passes everything on.
    const real = routes.length === 0 && wrapped.get(globalThis.WebSocket);
    if (real) setGlobal(real);
  };
}

/** For good, has `route` take the sockets that no other takes. */
export function addLastResort(route: Route): void {
  const { routes } = shared();
  install();
  if (!routes.includes(route)) routes.unshift(route);
}

function install(): void {
  const { routes, made, wrapped } = shared();
  const real = globalThis.WebSocket;
  if (!real) {
    throw new TypeError("there is no global WebSocket here. Use createWebSocket, or intercept from 'leveret/node'");
  }
  if (wrapped.has(real)) return;
  const proxy: typeof WebSocket = new Proxy(real, {
    construct(target, args, subclass) {
      const url = readUrl(args[0]);
      const route = url && routes.findLast((each) => each.takes(url));
      if (!route) return Reflect.construct(target, args, subclass);
      const socket = route.answer(url, args[1]);
      made.add(socket);
      inherit(socket, subclass.prototype, target.prototype);
      return socket;
    },
    get(target, key, receiver) {
      if (key !== Symbol.hasInstance || receiver !== proxy) return Reflect.get(target, key, receiver);
      return (value: object) => made.has(value) || value instanceof target;
    },
  });
  wrapped.set(proxy, real);
  setGlobal(proxy);
}

/** Gives a socket what a subclass of `WebSocket` adds. An override is left out, as it could not call the real method. */
function inherit(socket: object, prototype: object | null, base: object): void {
  if (!prototype || prototype === base) return;
  for (const [key, member] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
    if (!(key in socket)) Object.defineProperty(socket, key, member);
  }
  inherit(socket, Object.getPrototypeOf(prototype), base);
}

/** Assigning would not do, since MSW leaves the property read-only. */
function setGlobal(value: typeof WebSocket): void {
  Object.defineProperty(globalThis, 'WebSocket', { value, configurable: true, writable: true });
}
