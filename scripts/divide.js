// Cuts the wasm into a core and parts. A part has the functions that only its own exports can reach, and imports the
// rest from the core, along with its memory. It ships with the entry points that use it.
import { createHash } from 'node:crypto';
import binaryen from 'binaryen';

/** The methods of `Core` that are in parts. */
export const METHODS = {
  audit: ['audit', 'auditRules'],
  http: [
    'openListing',
    'prepareListing',
    'nextRow',
    'setRate',
    'rowFigures',
    'nextFigures',
    'nextSamples',
    'closeListing',
    'brokerFigures',
    'queueToBrowse',
    'readyOffsets',
    'showReady',
    'moveReady',
    'dropReady',
    'findDefinition',
    'emptyDefinitions',
    'setUserLimits',
    'restartShovel',
    'status',
    'logRefusedLogin',
    'hasPermissionsIn',
  ],
};

/** The class `Shovel` is a part too, and so is the static method `repair`. */
const PARTS = [...Object.keys(METHODS), 'shovel', 'repair'];

const EMPTY_MODULE = Uint8Array.of(0, ...Buffer.from('asm'), 1, 0, 0, 0);

/** The part that an export belongs in, or 'core'. wasm-bindgen names a method as `class_method`. */
function homeOf(name) {
  // An object goes with its instance, so the code that would free one is needed nowhere.
  if (/^__wbg_\w+_free$/.test(name)) return undefined;
  const [owner, method] = name.split('_');
  return PARTS.find((part) => [owner, method].includes(part) || METHODS[part]?.includes(method)) ?? 'core';
}

const list = (length, at) => Array.from({ length }, (_, index) => at(index));
const exportsOf = (module) => list(module.getNumExports(), (at) => binaryen.getExportInfo(module.getExportByIndex(at)));
const tablesOf = (module) => list(module.getNumTables(), (at) => binaryen.getTableInfo(module.getTableByIndex(at)));
const globalsOf = (module) => list(module.getNumGlobals(), (at) => binaryen.getGlobalInfo(module.getGlobalByIndex(at)));
const functionsOf = (module) =>
  list(module.getNumFunctions(), (at) => binaryen.getFunctionInfo(module.getFunctionByIndex(at)));

function readWithExportsOf(home, wasm) {
  const module = binaryen.readBinary(wasm);
  for (const { name } of exportsOf(module)) if (homeOf(name) !== home) module.removeExport(name);
  return module;
}

const removeUnused = (module) => module.runPasses(['remove-unused-module-elements', 'strip-target-features']);

/** Has `part` import from `source` all that `core` has, and has `core` export what is then used. */
function share(core, part, source) {
  for (const { name, params, results } of functionsOf(core).filter((each) => !each.module)) {
    part.removeFunction(name);
    part.addFunctionImport(name, source, name, params, results);
  }
  // The core has filled the memory and the table already.
  part.setMemory(0, -1, null, []);
  part.removeElementSegment('0');
  part.addMemoryImport('0', source, 'memory');
  for (const { name } of tablesOf(part)) part.addTableImport(name, source, `table${name}`);
  for (const { name, type, mutable } of globalsOf(part)) part.addGlobalImport(name, source, name, type, mutable);
  removeUnused(part);

  const exported = new Set(exportsOf(core).map(({ name }) => name));
  const wanted = (items) => items.filter(({ module, base }) => module === source && !exported.has(base));
  for (const { name, base } of wanted(functionsOf(part))) core.addFunctionExport(name, base);
  for (const { name, base } of wanted(globalsOf(part))) core.addGlobalExport(name, base);
}

/**
 * Returns each piece by its name, and the name that parts import the core by. That is new with each build, so a part
 * cannot be linked to the core of another version.
 */
export function divide(wasm) {
  const coreName = createHash('sha256').update(wasm).digest('hex').slice(0, 8);
  const core = readWithExportsOf('core', wasm);
  // First, or a function in the table that only a part calls would be taken for dead, and emptied.
  for (const { name } of tablesOf(core)) core.addTableExport(name, `table${name}`);
  removeUnused(core);
  const parts = PARTS.map((name) => {
    const part = readWithExportsOf(name, wasm);
    share(core, part, coreName);
    return [name, part.emitBinary()];
  });
  return { coreName, core: core.emitBinary(), parts: Object.fromEntries(parts) };
}

/** The same in no time, with everything left in the core. */
export function leaveWhole(core) {
  return { coreName: 'whole', core, parts: Object.fromEntries(PARTS.map((name) => [name, EMPTY_MODULE])) };
}
