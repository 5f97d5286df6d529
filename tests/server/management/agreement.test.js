import { clients } from './clients.js';
import { onLeveret } from './fixtures.js';
import { operation } from './operation.js';
import { topology } from './topology.js';

topology(onLeveret);
operation(onLeveret);
clients(onLeveret);
