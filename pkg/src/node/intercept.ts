import { everyRealTime } from '#platform';
import type { Broker } from '../broker.ts';
import * as check from '../check.ts';
import { engineOf } from '../engine/engine-of.ts';
import { Pipe } from '../engine/pipe.ts';
import { endpointOf } from '../net/endpoint.ts';
import { INTERCEPT_CHECKS, type Interception, type InterceptOptions } from '../net/intercept-options.ts';
import { LOOPBACK, SERVICE_NAMES, SERVICES, type Service, usualPorts } from '../net/services.ts';
import { addLastResort, addRoute, type Route } from './dialling.ts';
import { watchHandlers } from './handler-watch.ts';
import { MemoryConnection, type Wiring } from './memory-connection.ts';
import { httpWiring, webSocketWiring } from './memory-http.ts';

/** How often clients are prompted for bytes that they have yet to write, in milliseconds. */
const PROMPT_PERIOD = 10;

/**
 * Makes this thread's connections to a broker reach `broker` in memory, whatever host they name, TLS included.
 * Any credentials and vhost are accepted, unless the broker was given users. Once it is closed, they are refused.
 *
 * @example
 * using _ = intercept(broker);
 * const connection = await amqplib.connect('amqps://orders:secret@rabbit.example.com');
 */
export function intercept(broker: Broker, options?: InterceptOptions): Interception {
  const { restore } = startIntercepting(broker, options);
  return { restore, [Symbol.dispose]: restore };
}

/** Intercepts until the broker closes, and then refuses connections to the same ports for good. */
export function interceptUntilClosed(broker: Broker, options: InterceptOptions): void {
  const { restore, ports } = startIntercepting(broker, options);
  addLastResort({ ports, answer: refuse });
  engineOf(broker).onClose.add(restore);
}

const refuse: Route['answer'] = (socket, dial) => new MemoryConnection(socket, dial, 0, undefined);

function startIntercepting(broker: Broker, options: InterceptOptions | undefined) {
  const engine = engineOf(broker);
  const { protocols = ['amqp'], ports = usualPorts('amqp'), grace } = check.options(options, INTERCEPT_CHECKS);
  engine.tick();
  engine.sockets.isIntercepting = true;

  let dialled = 0;
  const portsOf = (service: Service): readonly number[] => (service === 'amqp' ? ports : usualPorts(service));
  const services = SERVICE_NAMES.filter((service) => protocols.includes(SERVICES[service].protocol));
  const endpoints = services.map((service) =>
    endpointOf(service, { host: LOOPBACK, port: portsOf(service)[0] as number }),
  );
  const wiringOf = (service: Service): Wiring => {
    const { protocol, isWeb } = SERVICES[service];
    if (protocol === 'http') return httpWiring(broker, endpoints);
    if (isWeb) return webSocketWiring(engine, { protocol, isWeb, grace });
    return (client) => new Pipe(engine, client, { protocol, grace });
  };
  const chosen = services.map((service) => ({ ports: portsOf(service), wiring: wiringOf(service) }));
  const routes = chosen.map(({ ports, wiring }) =>
    addRoute({ ports, answer: (socket, dial) => new MemoryConnection(socket, dial, ++dialled, wiring) }),
  );

  const prompt = (): void => {
    // Clients that are about to write by themselves keep their order, which real time must not decide.
    if (!process.getActiveResourcesInfo().includes('Immediate')) engine.sockets.prompt();
  };
  const watching = [everyRealTime(PROMPT_PERIOD, prompt), watchHandlers(engine)];
  const stopWatching = (): void => {
    engine.onClose.delete(stopWatching);
    for (const stop of watching.splice(0)) stop();
  };
  engine.onClose.add(stopWatching);

  const restore = (): void => {
    stopWatching();
    for (const remove of routes) remove();
  };
  return { restore, ports: chosen.flatMap((each) => each.ports) };
}
