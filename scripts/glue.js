// wasm-bindgen's glue serves one instance, and each broker needs its own. These wrap the glue in a factory, `bind`.

const ENUM = /const (\w+) = Object\.freeze\(\{.*?\}\);/gs;

/** A method of a class in the glue: its first line, and its body. */
const METHOD = /^( {8}\w.*\{\n)((?: {12}.*\n)*) {8}\}\n/gm;

/** Has each method pass what it throws through `explain`, which knows a trap from a refusal. */
const catchTraps = (classes) => classes.replace(METHOD, '$1try {\n$2} catch (error) { throw explain(error); }\n}\n');

/** An object goes with its instance, and after a trap could not be freed, so nothing frees one. */
const withoutFreeing = (glue) =>
  glue
    .replace(METHOD, (method, head) => (/^ *(free|__destroy_into_raw)\(/.test(head) ? '' : method))
    .replace(/^ *\w+Finalization\.register.*\n|^ *const \w+Finalization = [^;]*;\n|^.*Symbol\.dispose.*\n/gm, '');

/** serde-wasm-bindgen assigns each key of a table. For `__proto__` that would set the prototype, and lose the key. */
const keepProtoKeys = (glue) =>
  glue.replace(
    'arg0[arg1] = arg2;',
    `if (arg1 !== '__proto__') $&
else Object.defineProperty(arg0, arg1, { value: arg2, enumerable: true, writable: true, configurable: true });`,
  );

/** Has the methods that are in parts look for their functions among those that have been linked. */
function callParts(glue, parts) {
  const exported = Object.values(parts).flatMap((part) => WebAssembly.Module.exports(new WebAssembly.Module(part)));
  return glue.replace(/wasm\.(\w+)/g, (call, used) =>
    exported.some(({ name }) => name === used) ? `linked.${used}` : call,
  );
}

function between(text, start, end) {
  const [from, to] = [text.indexOf(start), text.indexOf(end)];
  if (from < 0 || to < 0) throw new Error(`wasm-bindgen's output no longer has '${start}' and '${end}'`);
  return text.slice(from, to);
}

/** The fields of a `phrases!` enum reach JavaScript in camel case, which the macro cannot spell in its type. */
const withCamelCasePhrases = (types) =>
  types.replace(/\| \{ kind: .*/g, (variant) => variant.replace(/_([a-z])/g, (_, letter) => letter.toUpperCase()));

/** From the output of `--target no-modules`, the text of an ES module and of its declarations, by their paths. */
export function wrapGlue(glue, types, { coreName, parts, methods }) {
  const code = callParts(keepProtoKeys(withoutFreeing(glue)), parts);
  const classes = between(code, 'class Core', 'exports.Shovel = Shovel');
  const body = catchTraps(classes) + between(code, 'exports.Shovel = Shovel', 'async function __wbg_load');
  // Enums belong to no instance, so they move out of the factory.
  const enums = [...body.matchAll(ENUM)];
  return {
    'core.js': `import { TextDecoder, TextEncoder } from '#platform';
${enums.map(([declaration]) => `export ${declaration}`).join('\n')}
export function bind(module, explain) {
const exports = {};
${body.replace(ENUM, '')}
const [imports, parts, linked] = [__wbg_get_imports(), new Set(), {}];
function link(part) {
if (!parts.has(part)) Object.assign(linked, new WebAssembly.Instance(part, { ...imports, '${coreName}': wasm }).exports);
parts.add(part);
}
Core.prototype.link = link;
return { Core, Shovel, link, memory: __wbg_finalize_init(new WebAssembly.Instance(module, imports), module).memory };
}
`,
    'core.d.ts': `export ${withCamelCasePhrases(between(types, 'declare namespace', 'declare type InitInput'))
      .replace(/^ *(free|\[Symbol\.dispose\])\(\): void;\n/gm, '')
      .replace('class Core {', '$&\nlink(part: object): void;')}
${enums.map(([, name]) => `export import ${name} = wasm_bindgen.${name};`).join('\n')}
export interface PartMethods ${JSON.stringify(methods)}
export function bind(module: WebAssembly.Module, explain: (error: unknown) => unknown): { Core: typeof wasm_bindgen.Core; Shovel: typeof wasm_bindgen.Shovel; link(part: WebAssembly.Module): void; memory: WebAssembly.Memory };
`,
  };
}
