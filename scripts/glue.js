// wasm-bindgen's glue serves one instance, and each broker needs its own. These wrap the glue in a factory, `bind`.

const ENUM = /const (\w+) = Object\.freeze\(\{.*?\}\);/gs;

function between(text, start, end) {
  const [from, to] = [text.indexOf(start), text.indexOf(end)];
  if (from < 0 || to < 0) throw new Error(`wasm-bindgen's output no longer has '${start}' and '${end}'`);
  return text.slice(from, to);
}

/** From the output of `--target no-modules`, the source of an ES module and of its declarations. */
export function wrapGlue(glue, types) {
  const body = between(glue, 'class Core', 'async function __wbg_load');
  // Enums belong to no instance, so they move out of the factory.
  const enums = [...body.matchAll(ENUM)];
  return {
    source: `import { TextDecoder, TextEncoder } from '#platform';
${enums.map(([declaration]) => `export ${declaration}`).join('\n')}
export function bind(module) {
const exports = {};
${body.replace(ENUM, '')}
return { Core, memory: __wbg_finalize_init(new WebAssembly.Instance(module, __wbg_get_imports()), module).memory };
}
`,
    declarations: `export ${between(types, 'declare namespace', 'declare type InitInput')}
${enums.map(([, name]) => `export const ${name}: typeof wasm_bindgen.${name};`).join('\n')}
export function bind(module: WebAssembly.Module): { Core: typeof wasm_bindgen.Core; memory: WebAssembly.Memory };
`,
  };
}
