import { BINDINGS } from './bindings.ts';
import { CONNECTIONS } from './connections.ts';
import { DEFINITIONS } from './definitions.ts';
import { EXCHANGES } from './exchanges.ts';
import { HEALTH } from './health.ts';
import { LIVE } from './live.ts';
import { MESSAGES } from './messages.ts';
import { METRICS } from './metrics.ts';
import { OVERVIEW } from './overview.ts';
import { POLICIES } from './policies.ts';
import { QUEUES } from './queues.ts';
import { USERS } from './users.ts';
import { VHOSTS } from './vhosts.ts';

export const ROUTES = [
  OVERVIEW,
  HEALTH,
  METRICS,
  VHOSTS,
  USERS,
  POLICIES,
  DEFINITIONS,
  EXCHANGES,
  QUEUES,
  BINDINGS,
  MESSAGES,
  CONNECTIONS,
  LIVE,
].flat();
