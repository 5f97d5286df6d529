import { BINDINGS } from './bindings.ts';
import { BROWSING } from './browsing.ts';
import { CONNECTIONS } from './connections.ts';
import { DEFINITIONS } from './definitions.ts';
import { EXCHANGES } from './exchanges.ts';
import { FEATURES } from './features.ts';
import { HEALTH } from './health.ts';
import { LIMITS } from './limits.ts';
import { LIVE } from './live.ts';
import { LOGIN } from './login.ts';
import { MESSAGES } from './messages.ts';
import { METRICS } from './metrics.ts';
import { NODES } from './nodes.ts';
import { OVERVIEW } from './overview.ts';
import { PARAMETERS } from './parameters.ts';
import { POLICIES } from './policies.ts';
import { QUEUES } from './queues.ts';
import { SHOVELS } from './shovels.ts';
import { TOPIC_PERMISSIONS } from './topic-permissions.ts';
import { USERS } from './users.ts';
import { VHOSTS } from './vhosts.ts';

export const ROUTES = [
  OVERVIEW,
  NODES,
  FEATURES,
  HEALTH,
  METRICS,
  VHOSTS,
  USERS,
  TOPIC_PERMISSIONS,
  LIMITS,
  POLICIES,
  PARAMETERS,
  SHOVELS,
  DEFINITIONS,
  EXCHANGES,
  QUEUES,
  BINDINGS,
  MESSAGES,
  CONNECTIONS,
  LIVE,
  LOGIN,
  BROWSING,
].flat();
