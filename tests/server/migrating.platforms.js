import { onLeveret } from './management/fixtures.js';
import { migrating } from './migrating.js';

migrating(onLeveret);
