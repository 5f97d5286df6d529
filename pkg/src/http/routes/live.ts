import { audit, type Finding } from '../../audit.ts';
import * as check from '../../check.ts';
import { watch } from '../live/feed.ts';
import { Viewer } from '../live/viewer.ts';
import { preview } from '../message.ts';
import { ok, route } from '../route.ts';
import { vhostOf } from '../scope.ts';
import { queueOf } from './queues.ts';

const DEFAULT_PEEK = 20;
const peekLimit = check.integer(1, 200);
/** The most of a body that a peek shows, in bytes. */
const PEEK_BYTES = 50_000;

export const LIVE = [
  route('GET', '/api/live/:vhost', 'management', (call) => {
    const vhost = vhostOf(call);
    return (response) => {
      // A client that has left already would never be seen to leave.
      if (response.req.socket.destroyed) return;
      response.writeHead(200, { 'content-type': 'application/x-ndjson', connection: 'close' });
      if (response.req.method === 'HEAD') response.end();
      else watch(call, new Viewer(call, vhost, response));
    };
  }),

  route('GET', '/api/live/:vhost/audit', 'management', (call) => {
    const [vhost, seesAll] = [vhostOf(call), call.user.is('monitoring')];
    // A finding about a client tells of other people's connections.
    const isShown = (finding: Finding): boolean =>
      seesAll ? (finding.vhost ?? vhost) === vhost : finding.vhost === vhost && finding.connection === undefined;
    return ok(audit(call.broker).filter(isShown));
  }),

  route('GET', '/api/live/:vhost/rights/:name', 'management', (call) => {
    const [vhost, { engine, user, params }] = [vhostOf(call), call];
    const has = (right: string) => engine.call((core) => core.permits(user.name, vhost, right, params.name));
    return ok({ configure: has('configure'), write: has('write'), read: has('read') });
  }),

  route('GET', '/api/live/:vhost/queues/:name', 'management', (call) => {
    const { vhost, name } = queueOf(call);
    const limit = peekLimit(Number(call.query.get('limit') ?? DEFAULT_PEEK), 'limit');
    const messages = call.user.onChannel(vhost, (channel) => channel.peek(name, { limit }));
    return ok(messages.map((message) => ({ ...preview(message, PEEK_BYTES), traceId: message.traceId })));
  }),
];
