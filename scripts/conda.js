import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { cache, run, say } from './shell.js';

/** Installs a package into a folder of the cache, unless its `program` is there already. Returns the folder's path. */
export function fromCondaForge(spec, folder, program) {
  const prefix = join(cache, folder);
  if (!existsSync(join(prefix, program))) {
    say(`installing ${spec} from conda-forge into ${prefix}`);
    run('micromamba', ['create', '--yes', '--quiet', '--prefix', prefix, '-c', 'conda-forge', spec]);
  }
  return prefix;
}
