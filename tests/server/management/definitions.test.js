import { onLeveret } from './fixtures.js';
import { restrictions } from './restrictions.js';

restrictions(onLeveret);
