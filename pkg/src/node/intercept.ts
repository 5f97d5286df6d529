import { Socket } from 'node:net';
import { everyRealTime } from '#platform';
import type { Broker } from '../broker.ts';
import * as check from '../check.ts';
import { engineOf } from '../engine/door.ts';
import { DEFAULT_GRACE } from '../waiting/idle.ts';
import { type Dial, MemoryConnection } from './memory-connection.ts';

export interface InterceptOptions {
  /** The ports to take over, on every host. The default is 5672 and 5671. */
  ports?: readonly number[];
  /**
   * How long `idle` and `advance` wait for a silent client to settle a message that it holds, in real milliseconds.
   * The default is 250. Raise it for handlers that wait longer than that, as for a database.
   */
  grace?: number;
}

export interface Interception extends Disposable {
  /** Lets new connections reach the network again. Those already made stay with the broker. */
  restore(): void;
}

interface Route {
  readonly ports: readonly number[];
  answer(socket: Socket, dial: Dial): void;
}

type Connect = (this: Socket, ...args: unknown[]) => Socket;

/** Registered, because every copy of this module shares `node:net`: both builds, and one for each of Jest's files. */
const PATCH: unique symbol = Symbol.for('leveret.intercept');

interface Patch {
  /** The last that has the port takes the connection. */
  readonly routes: Route[];
  readonly original: Connect;
}

/** `net.connect`, `net.createConnection` and `tls.connect` all end in this method, however they were imported. */
const prototype = Socket.prototype as { connect: Connect & { [PATCH]?: Patch } };

/** How often clients are prompted for bytes that they are sitting on, in milliseconds. */
const PROMPT_PERIOD = 10;

/**
 * Makes this thread's AMQP connections reach `broker` in memory, whatever host they name, `amqps://` included.
 * Any credentials and vhost are accepted, unless the broker was given users. Once it is closed, they are refused.
 *
 * @example
 * using _ = intercept(broker);
 * const connection = await amqplib.connect('amqps://orders:secret@rabbit.example.com');
 */
export function intercept(broker: Broker, options?: InterceptOptions): Interception {
  const engine = engineOf(broker);
  const { ports = [5672, 5671], grace = DEFAULT_GRACE } = check.options(options, {
    ports: check.listOf(check.integer(1, 0xffff)),
    grace: check.delay,
  });
  if (ports.length === 0) throw new RangeError('ports must not be empty');
  engine.tick();
  engine.sockets.clientGrace = grace;

  let dialled = 0;
  const removeRoute = addRoute({
    ports,
    answer: (socket, dial) => new MemoryConnection(engine, socket, dial, ++dialled),
  });
  const prompt = (): void => {
    // Clients that are about to write by themselves keep their order, which real time must not decide.
    if (!process.getActiveResourcesInfo().includes('Immediate')) engine.sockets.prompt();
  };
  const timers = [everyRealTime(PROMPT_PERIOD, prompt)];
  const stopTimers = (): void => {
    engine.onClose.delete(stopTimers);
    for (const stop of timers.splice(0)) stop();
  };
  engine.onClose.add(stopTimers);

  const restore = (): void => {
    stopTimers();
    removeRoute();
  };
  return { restore, [Symbol.dispose]: restore };
}

/** Returns a function that removes it. */
function addRoute(route: Route): () => void {
  const { routes } = prototype.connect[PATCH] ?? patch();
  routes.push(route);
  return () => {
    if (routes.includes(route)) routes.splice(routes.indexOf(route), 1);
    // If another library has wrapped ours since, ours stays under it and passes everything on.
    const top = prototype.connect[PATCH];
    if (top?.routes.length === 0) prototype.connect = top.original;
  };
}

function patch(): Patch {
  const state: Patch = { routes: [], original: prototype.connect };
  function connect(this: Socket, ...args: unknown[]): Socket {
    const dial = readDial(args);
    const route = dial && state.routes.findLast(({ ports }) => ports.includes(dial.port));
    if (!route) return state.original.apply(this, args);
    route.answer(this, dial);
    return this;
  }
  prototype.connect = Object.assign(connect, { [PATCH]: state });
  return state;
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
