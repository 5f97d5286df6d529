import CORE from '#packed/core';
import { bind, type PartMethods, type wasm_bindgen } from '../../generated/core.js';
import { BrokerFailure } from '../errors.ts';
import { compile, type Piece } from './piece.ts';

export {
  End,
  Item,
  Packed,
  Presence,
  Settling,
  Signal,
  SocketOrigin,
  SocketProtocol,
  SocketStatus,
} from '../../generated/core.js';

type Part = keyof PartMethods;

/** Lacks the methods that are in parts. */
export type Core = Omit<wasm_bindgen.Core, PartMethods[Part][number]>;
export type CoreWith<Name extends Part> = Core & Pick<wasm_bindgen.Core, PartMethods[Name][number]>;
export type ShovelCore = wasm_bindgen.Shovel;
export type Settings = wasm_bindgen.Settings;

/** Gives a core the methods that are in a part, if it has not got them yet. */
export function withPart<Name extends Part>(core: Core, part: Piece<Name>): CoreWith<Name> {
  core.link(compile(part));
  return core as CoreWith<Name>;
}

/** Each broker has an instance to itself, because dropping one is the only way that wasm gives memory back. */
export class Instance {
  readonly Core: typeof wasm_bindgen.Core;
  readonly Shovel: typeof wasm_bindgen.Shovel;
  readonly memory: WebAssembly.Memory;
  /** Called at the first trap, before the call that trapped throws. */
  onTrap: ((failure: BrokerFailure) => void) | undefined;
  #failure: BrokerFailure | undefined;

  /** `Shovel` and `Core.repair` work only in an instance that is given their part. */
  constructor(part?: Piece<'shovel' | 'repair'>) {
    const bound = bind(compile(CORE), (error) => this.#explain(error));
    if (part) bound.link(compile(part));
    this.Core = bound.Core;
    this.Shovel = bound.Shovel;
    this.memory = bound.memory;
  }

  /** What a call into wasm throws in place of `error`. After a trap, that is always the cause of the trap. */
  #explain(error: unknown): unknown {
    if (this.#failure === undefined && isTrap(error)) {
      // Set first, in case there is too little memory left to ask for a panic's message.
      this.#failure = new BrokerFailure(error.name === 'RangeError' ? error.message : 'out of memory', error);
      const panic = this.Core.panicMessage();
      if (panic) this.#failure = new BrokerFailure(panic.replace('\n', ' '), error);
      this.onTrap?.(this.#failure);
    }
    return this.#failure ?? error;
  }
}

/** Rust aborts with a `RuntimeError`, on a panic or when it cannot allocate. A stack overflow is a `RangeError`. */
function isTrap(error: unknown): error is Error {
  const { name } = Object(error);
  return name === 'RuntimeError' || name === 'RangeError';
}
