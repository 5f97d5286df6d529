// Salvaging a damaged directory. Each step ends in a rename, so a run that is cut short is finished by the next.
import * as fs from 'node:fs';
import { join } from 'node:path';
import REPAIR from '#packed/repair';
import { Instance } from '../engine/core.ts';
import { settingsFrom } from '../engine/start.ts';
import { Files, segmentNames, syncDirectory, UNFINISHED_REPAIR } from '../storage/files.ts';
import { lock } from '../storage/lock.ts';

/** The repair's folder while the copy is being made. Until it is renamed, the store is as it was. */
const DRAFT = 'draft-repair';
/** In the repair's folder: the copy, before and after the originals have made way for it. */
const [COPY, READY] = ['copy', 'ready'];
const LOSSES = 'losses.txt';

export async function repair(directory: string): Promise<void> {
  const losses = await rebuild(directory);
  if (losses.length === 0) {
    console.log(`${directory} is sound`);
    return;
  }
  console.log(`${directory} is repaired, and its damaged-* folder has the original files. What was lost:`);
  for (const loss of losses) console.log(`  ${loss}`);
}

/**
 * Rebuilds a damaged store from all that can still be read, and says what was lost. The original files move to a folder
 * named `damaged-TIME` in the directory. A store that is sound is left as it is, with no losses.
 */
async function rebuild(directory: string): Promise<string[]> {
  try {
    const unlock = await lock(directory);
    try {
      const isUnderWay = fs.existsSync(join(directory, UNFINISHED_REPAIR)) || (await salvage(directory));
      return isUnderWay ? await swap(directory) : [];
    } finally {
      await unlock();
    }
  } catch (cause) {
    throw new Error(`cannot repair ${directory}: ${(cause as Error).message}`, { cause });
  }
}

/** Writes the copy, and returns whether one was needed. */
async function salvage(directory: string): Promise<boolean> {
  if (segmentNames(directory).length === 0) throw new Error('there is no store there');
  const draft = join(directory, DRAFT);
  fs.rmSync(draft, { recursive: true, force: true });
  try {
    fs.mkdirSync(join(draft, COPY), { recursive: true, mode: 0o700 });
    const losses = await copy(new Files(directory), new Files(join(draft, COPY)));
    if (losses.length === 0) return false;
    fs.writeFileSync(join(draft, LOSSES), `${losses.join('\n')}\n`, { mode: 0o600, flush: true });
    await syncDirectory(draft);
    await move(directory, directory, [DRAFT], UNFINISHED_REPAIR);
    return true;
  } finally {
    fs.rmSync(draft, { recursive: true, force: true });
  }
}

async function copy(from: Files, to: Files): Promise<string[]> {
  try {
    const losses = new Instance(REPAIR).Core.repair(settingsFrom({}), from, to, to.segmentSize);
    await to.sync();
    return losses;
  } finally {
    await Promise.all([from.close(), to.close()]);
  }
}

/** Puts the copy in the place of the originals, and returns the losses. */
async function swap(directory: string): Promise<string[]> {
  const work = join(directory, UNFINISHED_REPAIR);
  const ready = join(work, READY);
  if (fs.existsSync(join(work, COPY))) {
    await move(directory, work, segmentNames(directory));
    await move(work, work, [COPY], READY);
  }
  if (fs.existsSync(ready)) {
    await move(ready, directory, segmentNames(ready));
    fs.rmdirSync(ready);
  }
  const losses = fs.readFileSync(join(work, LOSSES), 'utf8').trimEnd().split('\n');
  await move(directory, directory, [UNFINISHED_REPAIR], `damaged-${new Date().toISOString().replaceAll(':', '')}`);
  return losses;
}

async function move(from: string, to: string, names: string[], newName?: string): Promise<void> {
  for (const name of names) fs.renameSync(join(from, name), join(to, newName ?? name));
  for (const changed of new Set([to, from])) await syncDirectory(changed);
}
