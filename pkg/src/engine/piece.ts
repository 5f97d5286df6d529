import { unpack } from '#wasm';
import { join, type Layout } from './join.ts';

/** The core's wasm, or a part's: see scripts/divide.js. */
export interface Piece<Name extends string = string> {
  readonly name: Name;
  readonly layout: Layout;
  readonly base64: string;
}

const modules = new Map<Piece, WebAssembly.Module>();

/** Does the work only the first time. */
export function compile(piece: Piece): WebAssembly.Module {
  const module = modules.get(piece) ?? new WebAssembly.Module(join(unpack(piece.base64), piece.layout));
  modules.set(piece, module);
  return module;
}
