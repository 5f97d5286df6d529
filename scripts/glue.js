// wasm-bindgen's glue serves one instance, and each broker needs its own. These wrap the glue in a factory, `bind`.

const ENUM = /const (\w+) = Object\.freeze\(\{.*?\}\);/gs;

/** A method of a class in the glue: its first line, and its body. */
const METHOD = /^( {8}\w.*\{\n)((?: {12}.*\n)*)(?= {8}\})/gm;

/** Has each method pass what it throws through `explain`, which knows a trap from a refusal. */
function catchTraps(classes) {
  // An object goes with its instance, and after a trap could not be freed, so it needs no finalizer.
  const unfinalized = classes.replace(/^ *\w+Finalization\.register.*\n/gm, '');
  return unfinalized.replace(METHOD, '$1try {\n$2} catch (error) { throw explain(error); }\n');
}

function between(text, start, end) {
  const [from, to] = [text.indexOf(start), text.indexOf(end)];
  if (from < 0 || to < 0) throw new Error(`wasm-bindgen's output no longer has '${start}' and '${end}'`);
  return text.slice(from, to);
}

/** The fields of a `phrases!` enum reach JavaScript in camel case, which the macro cannot spell in its type. */
const withCamelCasePhrases = (types) =>
  types.replace(/\| \{ kind: .*/g, (variant) => variant.replace(/_([a-z])/g, (_, letter) => letter.toUpperCase()));

/** From the output of `--target no-modules`, the source of an ES module and of its declarations. */
export function wrapGlue(glue, types) {
  const classes = between(glue, 'class Core', 'exports.Shovel = Shovel');
  const body = catchTraps(classes) + between(glue, 'exports.Shovel = Shovel', 'async function __wbg_load');
  // Enums belong to no instance, so they move out of the factory.
  const enums = [...body.matchAll(ENUM)];
  return {
    source: `import { TextDecoder, TextEncoder } from '#platform';
${enums.map(([declaration]) => `export ${declaration}`).join('\n')}
export function bind(module, explain) {
const exports = {};
${body.replace(ENUM, '')}
return { Core, Shovel, memory: __wbg_finalize_init(new WebAssembly.Instance(module, __wbg_get_imports()), module).memory };
}
`,
    declarations: `export ${withCamelCasePhrases(between(types, 'declare namespace', 'declare type InitInput'))}
${enums.map(([, name]) => `export import ${name} = wasm_bindgen.${name};`).join('\n')}
export function bind(module: WebAssembly.Module, explain: (error: unknown) => unknown): { Core: typeof wasm_bindgen.Core; Shovel: typeof wasm_bindgen.Shovel; memory: WebAssembly.Memory };
`,
  };
}
