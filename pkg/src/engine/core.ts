import { unpackWasm } from '#wasm';
import { bind, type wasm_bindgen } from '../../generated/core.js';
import { BrokerFailure } from '../errors.ts';
import { join } from './join.ts';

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

export type Core = wasm_bindgen.Core;
export type ShovelCore = wasm_bindgen.Shovel;
export type Settings = wasm_bindgen.Settings;

let module: WebAssembly.Module | undefined;

/** Each broker has an instance to itself, because dropping one is the only way that wasm gives memory back. */
export class Instance {
  readonly Core: typeof wasm_bindgen.Core;
  readonly Shovel: typeof wasm_bindgen.Shovel;
  readonly memory: WebAssembly.Memory;
  /** Called at the first trap, before the call that trapped throws. */
  onTrap: ((failure: BrokerFailure) => void) | undefined;
  #failure: BrokerFailure | undefined;

  constructor() {
    module ??= new WebAssembly.Module(join(unpackWasm()));
    const bound = bind(module, (error) => this.#explain(error));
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

export const instantiate = (): Instance => new Instance();
