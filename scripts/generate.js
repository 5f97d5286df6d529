// Makes pkg/generated from what wasm-bindgen wrote. It is a process of its own, since it needs packages that the build
// may only just have installed.
//
//   node scripts/generate.js FOLDER PROFILE
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { divide, leaveWhole, METHODS } from './divide.js';
import { wrapGlue } from './glue.js';
import { inline } from './inline.js';
import { root } from './shell.js';
import { optimise } from './wasm.js';

const [bound, profile] = process.argv.slice(2);
const isQuick = profile === 'quick';
const generated = join(root, 'pkg/generated');

const wasm = join(bound, 'leveret_bg.wasm');
if (!isQuick) optimise(wasm);
const { coreName, core, parts } = (isQuick ? leaveWhole : divide)(readFileSync(wasm));

const read = (name) => readFileSync(join(bound, name), 'utf8');
const files = wrapGlue(read('leveret.js'), read('leveret.d.ts'), { coreName, parts, methods: METHODS });
for (const [name, piece] of Object.entries({ core, ...parts })) Object.assign(files, inline(name, piece, isQuick));

rmSync(generated, { recursive: true, force: true });
for (const [path, text] of Object.entries(files)) {
  mkdirSync(dirname(join(generated, path)), { recursive: true });
  writeFileSync(join(generated, path), text);
}
