import type { Broker } from '../broker.ts';
import { parseDefinitions } from '../definitions.ts';
import { engineOf } from '../engine/engine-of.ts';
import type { Definitions } from '../types/inspection.ts';
import { explained, filesIn, type GivenPath, isFolder, read } from './files.ts';

export interface DefinitionsFile extends GivenPath {
  readonly bytes: Buffer;
  /** Parsed, but not yet checked. */
  readonly contents: Partial<Definitions> | null;
}

/** Reads a file, or a folder's `.json` files in order of name. */
export function readDefinitions(given: GivenPath): DefinitionsFile[] {
  const { origin } = given;
  const paths = isFolder(given.path) ? filesIn(given).filter((path) => /\.json$/i.test(path)) : [given.path];
  if (paths.length === 0) throw new Error(`${origin ? `${origin}: ` : ''}${given.path} has no .json files`);
  return paths.map((path) => {
    const bytes = read({ path, origin });
    const contents = explained(`import ${path}`, () => parseDefinitions(bytes) as DefinitionsFile['contents'], origin);
    return { path, origin, bytes, contents };
  });
}

/** Imports each file, and logs what does not apply. */
export function importFiles(broker: Broker, files: readonly DefinitionsFile[], runsRemoteShovels = false): void {
  const engine = engineOf(broker);
  const { log } = engine;
  // A shovel would declare the queues that it lacks, and a later file could then not give them their types.
  engine.call((core) => core.holdShovels(true));
  for (const { path, origin, bytes } of files) {
    const { warnings } = explained(`import ${path}`, () => broker.importDefinitions(bytes), origin);
    log.write('info', 'definitions-imported', `imported ${path}`, { path });
    // The broker cannot know yet that its server will have the flag that such a warning asks for.
    const standing = warnings.filter((warning) => !(runsRemoteShovels && warning.includes('--remote-shovels')));
    for (const warning of standing) log.write('warning', 'definition-ignored', `${path}: ${warning}`, { path });
  }
  engine.call((core) => core.holdShovels(false));
}
