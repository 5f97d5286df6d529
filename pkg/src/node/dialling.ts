// Takes over `net.Socket.prototype.connect`, where `net.connect` and `tls.connect` end however they were imported.
import { Socket } from 'node:net';

/** What a client asked `Socket.connect` for. */
export interface Dial {
  readonly host: string;
  readonly port: number;
  readonly onConnect: (() => void) | undefined;
}

export interface Route {
  readonly ports: readonly number[];
  answer(socket: Socket, dial: Dial): void;
}

type Connect = (this: Socket, ...args: unknown[]) => Socket;

// Registered, because every copy of this module shares `node:net`: both builds, and one for each of Jest's files.
const ROUTES: unique symbol = Symbol.for('leveret.routes');
const WRAPPED: unique symbol = Symbol.for('leveret.wrapped');

const prototype = Socket.prototype as {
  connect: Connect & { [WRAPPED]?: Connect };
  /** The last that has the port takes the connection. */
  [ROUTES]?: Route[];
};

/** Returns a function that removes it. */
export function addRoute(route: Route): () => void {
  const routes = sharedRoutes();
  routes.push(route);
  return () => {
    if (!routes.includes(route)) return;
    routes.splice(routes.indexOf(route), 1);
    if (routes.length === 0) uninstall();
  };
}

/** For good, has `answer` take the connections to these ports that no other route takes. */
export function addLastResort({ ports, answer }: Route): void {
  const routes = sharedRoutes();
  const isLastResort = (route: Route): boolean => 'isLastResort' in route;
  const fresh = ports.filter((port) => !routes.some((route) => isLastResort(route) && route.ports.includes(port)));
  if (fresh.length > 0) routes.unshift(Object.assign({ ports: fresh, answer }, { isLastResort: true }));
}

function sharedRoutes(): Route[] {
  if (!prototype[ROUTES]) {
    Object.defineProperty(prototype, ROUTES, { value: [], configurable: true });
    // A library that wrapped `connect` first, as nock does, takes our wrapper off when it restores its own, and the next
    // client would dial the real host. Every socket sets `connecting` as it is made, so that is when we look.
    Object.defineProperty(prototype, 'connecting', { configurable: true, set: onNewSocket });
  }
  wrapConnect();
  return prototype[ROUTES] as Route[];
}

function onNewSocket(this: Socket, value: boolean): void {
  Object.defineProperty(this, 'connecting', { value, writable: true, enumerable: true, configurable: true });
  wrapConnect();
}

function wrapConnect(): void {
  const wrapped = prototype.connect;
  if (wrapped[WRAPPED]) return;
  function connect(this: Socket, ...args: unknown[]): Socket {
    const dial = readDial(args);
    const route = dial && prototype[ROUTES]?.findLast(({ ports }) => ports.includes(dial.port));
    if (!route) return wrapped.apply(this, args);
    route.answer(this, dial);
    return this;
  }
  Object.defineProperty(prototype, 'connect', { value: Object.assign(connect, { [WRAPPED]: wrapped }) });
}

function uninstall(): void {
  Reflect.deleteProperty(prototype, ROUTES);
  Reflect.deleteProperty(prototype, 'connecting');
  // If another library has wrapped ours since, ours stays under it and passes everything on.
  Object.defineProperty(prototype, 'connect', { value: prototype.connect[WRAPPED] ?? prototype.connect });
}

/** `(options, callback?)` or `(port, host?, callback?)`, or the first in an array, as `net.connect` passes it. */
function readDial(given: unknown[]): Dial | undefined {
  const args: unknown[] = Array.isArray(given[0]) ? given[0] : given;
  const { port, host, path }: Record<string, unknown> =
    typeof args[0] === 'object' ? Object(args[0]) : { port: args[0], host: args[1] };
  if (path) return undefined;
  const last = args.at(-1);
  return {
    port: Number(port),
    host: typeof host === 'string' && host !== '' ? host : 'localhost',
    onConnect: typeof last === 'function' ? (last as () => void) : undefined,
  };
}
