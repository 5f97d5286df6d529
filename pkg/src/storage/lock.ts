// One broker to a directory. The system ends each of these locks with its process, so none is ever stale.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { inUseError, type Unlock } from './disk.ts';
import { hasCode } from './system-error.ts';

const LOCK = 'lock';
/** libuv passes these on, though Node does not name them. */
const EXCLUSIVE = { windows: 0x1000_0000, bsd: 0x20 };

export async function lock(directory: string): Promise<Unlock> {
  return process.platform === 'linux' ? lockBySocket(directory) : lockByOpening(directory);
}

/** Some runtimes and systems ignore the flag, so the lock counts only if it keeps out a second opening. */
function lockByOpening(directory: string): Unlock {
  const path = join(directory, `${LOCK}.file`);
  const file = openExclusively(path);
  if (file === undefined) throw inUseError();
  try {
    const second = openExclusively(path);
    if (second === undefined) return async () => fs.closeSync(file);
    fs.closeSync(second);
    throw new Error('this runtime or file system cannot lock a file, so two brokers could damage the store');
  } catch (error) {
    fs.closeSync(file);
    throw error;
  }
}

/** Gives nothing if the file is open exclusively already. */
function openExclusively(path: string): number | undefined {
  const { O_CREAT, O_RDWR, O_NONBLOCK } = fs.constants;
  const exclusive = process.platform === 'win32' ? EXCLUSIVE.windows : EXCLUSIVE.bsd | O_NONBLOCK;
  try {
    return fs.openSync(path, O_CREAT | O_RDWR | exclusive, 0o600);
  } catch (error) {
    if (hasCode(error, 'EAGAIN', 'EBUSY')) return undefined;
    throw error;
  }
}

/**
 * Linux has no such flag, so the holder listens on a socket in `lock/`, where other containers see it too. The folder
 * is renamed into place with the socket already in it, which succeeds only while there is no other.
 */
async function lockBySocket(directory: string): Promise<Unlock> {
  const handle = fs.openSync(directory, 'r');
  // A socket's path may have 107 bytes, and this one is short however long the directory's is.
  const [base, name] = [`/proc/self/fd/${handle}`, randomBytes(8).toString('hex')];
  const [draft, held] = [`${base}/${LOCK}-${name}`, `${base}/${LOCK}`];
  const server = createServer((socket) => socket.destroy()).unref();
  // Failing to accept a rival's probe does not end the lock.
  server.on('error', () => {});
  const release = async (folder: string): Promise<void> => {
    try {
      fs.rmSync(`${folder}/${name}`, { force: true });
      fs.rmdirSync(folder);
    } catch (error) {
      // The next holder may be there already.
      if (!hasCode(error, 'ENOENT', 'ENOTEMPTY')) throw error;
    } finally {
      server.close();
      fs.closeSync(handle);
    }
  };
  try {
    fs.mkdirSync(draft, 0o700);
    await once(server.listen({ path: `${draft}/${name}`, exclusive: true }), 'listening');
    fs.chmodSync(`${draft}/${name}`, 0o600);
    while (!(await claim(draft, held)));
    return () => release(held);
  } catch (error) {
    await release(draft);
    throw error;
  }
}

/** If a dead holder is in the way, it clears that and returns false. */
async function claim(draft: string, held: string): Promise<boolean> {
  try {
    fs.renameSync(draft, held);
    return true;
  } catch (error) {
    if (!hasCode(error, 'ENOTEMPTY', 'EEXIST')) throw error;
  }
  try {
    for (const name of fs.readdirSync(held)) {
      const holder = `${held}/${name}`;
      // Not from the listing, whose entries Deno never takes for sockets.
      if (!fs.lstatSync(holder).isSocket()) throw new Error(`${LOCK}/${name} is in the way of the lock`);
      if (await isListening(holder)) throw inUseError();
      fs.unlinkSync(holder);
    }
  } catch (error) {
    if (!hasCode(error, 'ENOENT')) throw error;
  }
  return false;
}

async function isListening(path: string): Promise<boolean> {
  const socket = connect(path);
  try {
    await once(socket, 'connect');
    return true;
  } catch (error) {
    if (hasCode(error, 'ECONNREFUSED', 'ECONNRESET')) return false;
    if (hasCode(error, 'EAGAIN')) return true;
    throw error;
  } finally {
    socket.destroy();
  }
}
