import { events } from './events.js';
import { onLeveret } from './fixtures.js';
import { restrictions } from './restrictions.js';
import { shovels } from './shovels.js';

restrictions(onLeveret);
shovels(onLeveret);
events(onLeveret);
