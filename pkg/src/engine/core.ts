import { unpackWasm } from '#wasm';
import { bind, type wasm_bindgen } from '../../generated/core.js';

export { Item, Signal, SocketStatus } from '../../generated/core.js';

export type Core = wasm_bindgen.Core;

export interface Instance {
  readonly core: Core;
  readonly memory: WebAssembly.Memory;
}

let module: WebAssembly.Module | undefined;

/** Each broker has an instance to itself, because dropping one is the only way that wasm gives memory back. */
export function instantiate(): { Core: typeof wasm_bindgen.Core; memory: WebAssembly.Memory } {
  module ??= new WebAssembly.Module(unpackWasm());
  return bind(module);
}
