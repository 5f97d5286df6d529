import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import type { InferRouteParams } from 'rou3';
import type { Broker } from '../broker.ts';
import type { Engine } from '../engine/engine.ts';
import type { Endpoint } from '../engine/transport.ts';
import type { Fields } from './body.ts';
import type { Logins } from './logins.ts';
import { inSlices, type Work } from './slices.ts';
import type { Sampler } from './stats/sampler.ts';
import type { Role, User } from './user.ts';

/** There is no cluster, so every broker is the one node. */
export const NODE = 'leveret@localhost';

/** What is the same for all of a server's requests. */
export interface Site {
  readonly broker: Broker;
  readonly engine: Engine;
  readonly sampler: Sampler;
  readonly endpoints: readonly Endpoint[];
  /** When it started, as `process.uptime()` counts. */
  readonly since: number;
  /** Aborts when the server closes. */
  readonly closing: AbortSignal;
  readonly logins: Logins;
}

export interface Call<Params = Record<string, string | undefined>> extends Site {
  readonly user: User;
  /** Throws unless the request's credentials are still good. */
  logInAgain(): User;
  readonly params: Params;
  readonly query: URLSearchParams;
  readonly headers: IncomingHttpHeaders;
  readonly body: Fields;
  /** Does long work that writes nothing, and gives its result. */
  finish<T>(work: Work<T>): Promise<T>;
}

/** JSON, unless it writes the response itself. */
export type Reply = { status: number; json?: unknown; location?: string } | ((response: ServerResponse) => unknown);

export interface Route {
  readonly method: string;
  readonly path: string;
  readonly role: Role;
  handle(call: Call): Reply | Promise<Reply>;
}

export function route<const Path extends string>(
  method: 'GET' | 'PUT' | 'POST' | 'DELETE',
  path: Path,
  role: Role,
  handle: (call: Call<InferRouteParams<Path>>) => Reply | Promise<Reply>,
): Route {
  return { method, path, role, handle: handle as Route['handle'] };
}

/** As RabbitMQ writes a time: `2027-01-02 09:30:00`, in UTC. */
export const timeText = (time: number | Date): string => new Date(time).toISOString().slice(0, 19).replace('T', ' ');

export const JSON_TYPE = 'application/json';

/** Answers with the text that the work yields. Until it has yielded some, it can still throw a refusal. */
export function streamed(type: string, work: Work): Reply {
  return async (response) => {
    response.setHeader('content-type', type);
    response.end((await inSlices(work, response)).rest);
  };
}

export const ok = (json: unknown): Reply => ({ status: 200, json });
export const NO_CONTENT: Reply = { status: 204 };
/** The answer to a `PUT`. */
export const stored = (existed: unknown): Reply => ({ status: existed ? 204 : 201 });
