// Builds the package: Rust to wasm, wasm into a module of its own, and TypeScript around it.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { parseArgs } from 'node:util';

const { quick } = parseArgs({ options: { quick: { type: 'boolean' } } }).values;
const profile = quick ? 'quick' : 'release';
const run = (command, ...args) => execFileSync(command, args, { stdio: 'inherit' });
const out = 'target/bindgen';

run('cargo', 'build', '--lib', '--profile', profile, '--target', 'wasm32-unknown-unknown');
run(
  `${homedir()}/.cache/leveret/wasm-bindgen-0.2.131/bin/wasm-bindgen`,
  ...['--target', 'no-modules', '--out-dir', out, `target/wasm32-unknown-unknown/${profile}/leveret.wasm`],
);
if (!quick) run('node_modules/.bin/wasm-opt', '-O2', `${out}/leveret_bg.wasm`, '-o', `${out}/leveret_bg.wasm`);

const glue = readFileSync(`${out}/leveret.js`, 'utf8');
const factory = glue.slice(glue.indexOf('class Core'), glue.indexOf('async function __wbg_load'));
const enums = [...factory.matchAll(/const (\w+) = (Object\.freeze\(\{.*?\}\));/gs)];
mkdirSync('pkg/generated', { recursive: true });
writeFileSync(
  'pkg/generated/core.js',
  `import { fromBase64, TextDecoder, TextEncoder } from '#platform';
${enums.map(([declaration]) => `export ${declaration}`).join('\n')}
export function bind(module) {
const exports = {};
${enums.reduce((rest, [declaration]) => rest.replace(declaration, ''), factory)}
return { Core, memory: __wbg_finalize_init(new WebAssembly.Instance(module, __wbg_get_imports()), module).memory };
}
export const compile = () => new WebAssembly.Module(fromBase64('${readFileSync(`${out}/leveret_bg.wasm`, 'base64')}'));
`,
);
const types = readFileSync(`${out}/leveret.d.ts`, 'utf8');
writeFileSync(
  'pkg/generated/core.d.ts',
  `export ${types.slice(0, types.indexOf('declare type InitInput'))}
${enums.map(([, name]) => `export const ${name}: typeof wasm_bindgen.${name};`).join('\n')}
export function bind(module: WebAssembly.Module): { Core: typeof wasm_bindgen.Core; memory: WebAssembly.Memory };
export function compile(): WebAssembly.Module;
`,
);
run('node_modules/.bin/tsdown', '--log-level', 'error');
