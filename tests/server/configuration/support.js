import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { temporaryDirectory } from '../helpers.js';

/** A folder with these files. An object is written as JSON. */
export function folderWith(files) {
  const folder = temporaryDirectory();
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), contents.constructor === Object ? JSON.stringify(contents) : contents);
  }
  return folder;
}

/** The path of a `rabbitmq.conf` with this text, and with other files beside it. */
export const confWith = (text, others) => join(folderWith({ 'rabbitmq.conf': text, ...others }), 'rabbitmq.conf');

export const as = (url, user, password) => url.replace('//', `//${user}:${encodeURIComponent(password)}@`);
export const portOf = (url) => Number(new URL(url).port);
export const warningsIn = (stderr) => Array.from(stderr.matchAll(/ \[warning] (.*)/g), ([, message]) => message);
