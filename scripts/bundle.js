// Bundles the package, and writes the licences of all that went into it.
import { build } from 'tsdown';
import { writeNotices } from './notices.js';

const bundles = await build({ logLevel: 'error' });
writeNotices(bundles.flatMap(({ chunks }) => chunks.flatMap(({ moduleIds = [] }) => moduleIds)));
