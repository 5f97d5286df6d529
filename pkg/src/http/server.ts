import { setMaxListeners } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { addRoute, createRouter, findRoute } from 'rou3';
import { version } from '../../../package.json';
import type { Broker } from '../broker.ts';
import { engineOf } from '../engine/engine-of.ts';
import type { Endpoint } from '../engine/transport.ts';
import { peerOf } from '../net/address.ts';
import { isFromThisMachine } from '../net/origins.ts';
import { type Serving, startServing, TLS_DEFAULTS } from '../net/serving.ts';
import { readFields } from './body.ts';
import { asHttpError, HttpError, notFound } from './errors.ts';
import { checkHost, checkSameSite, type HttpAddress } from './guards.ts';
import { logHttpRefusal } from './log.ts';
import { isToken, Logins } from './logins.ts';
import { servePage } from './page.ts';
import { JSON_TYPE, ok, type Reply, type Route, type Site } from './route.ts';
import { ROUTES } from './routes/index.ts';
import { inSlices } from './slices.ts';
import { Sampler } from './stats/sampler.ts';
import { User } from './user.ts';

const TIMEOUTS = { headersTimeout: 10_000, requestTimeout: 60_000, connectionsCheckingInterval: 1000 };
const HEADERS = new Map([
  ['content-security-policy', "frame-ancestors 'none'"],
  ['x-content-type-options', 'nosniff'],
  ['cache-control', 'no-cache'],
]);

const router = createRouter<Route>();
for (const each of ROUTES) addRoute(router, each.method, each.path, each);

/** Serves RabbitMQ's management API, `/metrics` and the playground. */
export async function serveHttp(broker: Broker, address: HttpAddress): Promise<Serving> {
  const { server, onClosing } = await createHttpServer(broker, address, engineOf(broker).endpoints);
  const serving = await startServing(server, address, engineOf(broker).log).catch((error) => {
    onClosing();
    throw error;
  });
  return {
    ...serving,
    close() {
      onClosing();
      return serving.close();
    },
  };
}

/** The same server, listening on no port. */
export async function createHttpServer(broker: Broker, address: HttpAddress, endpoints: Iterable<Endpoint>) {
  const { tls } = address;
  const closing = new AbortController();
  // Each live stream listens to it. Under jsdom or happy-dom it is theirs, which has no limit and which Node refuses.
  if (!('document' in globalThis)) setMaxListeners(0, closing.signal);
  const sampler = new Sampler(engineOf(broker));
  closing.signal.addEventListener('abort', () => sampler.stop());
  await sampler.run();
  const site: Site = {
    broker,
    engine: engineOf(broker),
    sampler,
    logins: new Logins(),
    get endpoints() {
      return [...endpoints];
    },
    since: process.uptime(),
    closing: closing.signal,
  };

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<Reply> {
    checkHost(request, address);
    // Not by `new URL`, which would resolve a queue named `..`.
    const [, path = '', search] = /^([^?]*)(.*)$/s.exec(request.url ?? '') ?? [];
    const isPage = !/^\/(api|metrics|live\.json)(\/|$)/.test(path);
    if (isPage && (request.method === 'GET' || request.method === 'HEAD')) {
      return () => servePage(request, response, () => refuse(response, notFound()));
    }
    checkSameSite(request, address);
    if (path === '/live.json') {
      const amqpPort = site.endpoints.find(({ protocol }) => protocol.startsWith('amqp'))?.port;
      return ok({ live: true, version, amqpPort });
    }
    return callApi(site, response, withDefaultExchangeNamed(path), new URLSearchParams(search));
  }

  const server = tls
    ? (await import('node:https')).createServer({ ...TIMEOUTS, ...TLS_DEFAULTS, ...tls })
    : createServer(TIMEOUTS);
  server.on('request', (request: IncomingMessage, response: ServerResponse) => {
    for (const [name, value] of HEADERS) response.setHeader(name, value);
    answer(request, response)
      .then((reply) => send(response, reply))
      .catch((error) => {
        const refusal = asHttpError(error);
        logHttpRefusal(site.engine.log, request, refusal);
        refuse(response, refusal);
      });
  });
  return { server, onClosing: () => closing.abort() };
}

async function callApi(site: Site, response: ServerResponse, path: string, query: URLSearchParams): Promise<Reply> {
  const request = response.req;
  const method = request.method === 'HEAD' ? 'GET' : request.method;
  const match = findRoute(router, method, path);
  if (!match) throw unmatched(path);
  const isLocal = isFromThisMachine(request);
  const logIn = (): User => {
    const authorization = site.logins.resolve(request.headers.authorization);
    const user = new User(site.broker, authorization, isLocal, peerOf(request.socket));
    user.require(match.data.role);
    return user;
  };
  // Before the body, so that a stranger's is never held, and after, as the user may have been deleted meanwhile.
  logIn();
  const body = await readFields(request);
  const params = Object.fromEntries(
    Object.entries(match.params ?? {}).map(([name, value]) => [name, decodeSegment(value)]),
  );
  const reply = await match.data.handle({
    ...site,
    user: logIn(),
    logInAgain: logIn,
    params,
    query,
    headers: request.headers,
    body,
    finish: async (work) => (await inSlices(work, response)).value,
  });
  if (method !== 'GET') await site.broker.waitForConfirms();
  return reply;
}

/** rabbitmqadmin and other clients put the default exchange's empty name in a path, where the router would skip it. */
function withDefaultExchangeNamed(path: string): string {
  return path.replace(/^\/api\/(exchanges\/[^/]+|bindings\/[^/]+\/e)\/(?=\/)/, '$&amq.default');
}

/** A browser resolves `.` and `..` in a path however they are encoded, so it asks for those as `$.` and `$..`. */
const decodeSegment = (segment: string): string => decodeURIComponent(segment.replace(/^\$(?=\.\.?$)/, ''));

function unmatched(path: string): HttpError {
  const allowed = ['GET', 'PUT', 'POST', 'DELETE'].filter((method) => findRoute(router, method, path)).join(', ');
  return allowed
    ? new HttpError(405, 'method_not_allowed', `this path takes ${allowed}`, { allow: allowed })
    : notFound();
}

function send(response: ServerResponse, reply: Reply): unknown {
  if (typeof reply === 'function') return reply(response);
  const { status, json, location } = reply;
  const body = JSON.stringify(json);
  if (location) response.setHeader('location', location);
  if (body) response.setHeader('content-type', JSON_TYPE);
  response.statusCode = status;
  return response.end(body);
}

function refuse(response: ServerResponse, { status, error, message, headers, detail }: HttpError): void {
  if (response.headersSent) {
    response.destroy();
    return;
  }
  for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
  // What is left of the request is thrown away, so that a client that is still sending gets to read the refusal.
  response.req.resume();
  // Only the console is told more than RabbitMQ would say, so that it can put a refusal in its user's language.
  const isConsole = isToken(response.req.headers.authorization);
  send(response, { status, json: { error, reason: message, detail: isConsole ? detail : undefined } });
}
