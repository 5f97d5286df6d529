import { type BrokerFailure, closedError, type Refusal, refusalError } from '../errors.ts';
import { Batches } from './batch.ts';
import { type Core, Signal } from './core.ts';
import { HandledCount } from './handled.ts';
import { Inbox } from './inbox.ts';

const { Work, Deadline, Sync, Timed } = Signal;

/** The core, and the two buffers that are shared with it. */
export interface Wasm {
  readonly core: Core;
  readonly inbox: Inbox;
  readonly batches: Batches;
}

/** What to do about each of the core's signals. None of these may run user code. */
export interface SignalHandlers {
  onWork(): void;
  onDeadline(): void;
  onTimed(): void;
  onSync(): void;
}

/** The way from TypeScript into the core. Once it is closed, nothing holds on to wasm's memory. */
export class Boundary {
  readonly handled = new HandledCount();
  /** Set once a fault is planned. It is called before anything goes out to a client, since a fault may have cut that client off. */
  finishFaults: (() => void) | undefined;
  readonly #handlers: SignalHandlers;
  #wasm: Wasm | undefined;
  #failure: BrokerFailure | undefined;

  constructor(core: Core, memory: WebAssembly.Memory, handlers: SignalHandlers) {
    this.#wasm = { core, inbox: new Inbox(core, memory), batches: new Batches(core, memory) };
    this.#handlers = handlers;
  }

  get isOpen(): boolean {
    return this.#wasm !== undefined;
  }

  /** The trap that closed it, if one did. */
  get failure(): BrokerFailure | undefined {
    return this.#failure;
  }

  /** For the calls that are too frequent for `call`. Before one that touches messages, `flushAcks`. */
  get wasm(): Wasm {
    if (this.#wasm === undefined) throw this.#failure ?? closedError('broker');
    return this.#wasm;
  }

  /** Tells the core of the deliveries and acks that have only been counted so far. */
  flushAcks(): void {
    if (!this.handled.isEmpty() && this.#wasm) this.handleSignals(this.handled.report(this.#wasm.core));
  }

  /** Brings the core up to date, gives it a command, and acts on its signals. */
  call<T>(command: (core: Core) => T): T {
    this.flushAcks();
    const { core } = this.wasm;
    core.tick();
    try {
      return command(core);
    } catch (error) {
      throw Array.isArray(error) ? refusalError(error as Refusal) : error;
    } finally {
      this.handleSignals(core.signals());
    }
  }

  /** For work that a timer or a socket starts: nobody could catch a trap there, and the engine reports it anyway. */
  inBackground(work: () => void): void {
    try {
      if (this.isOpen) work();
    } catch (error) {
      if (error !== this.#failure || error === undefined) throw error;
    }
  }

  handleSignals(signals: number): void {
    this.handled.isTimed = (signals & Timed) !== 0;
    if (signals & Work) this.#handlers.onWork();
    if (signals & Deadline) this.#handlers.onDeadline();
    if (signals & Timed) this.#handlers.onTimed();
    if (signals & Sync) this.#handlers.onSync();
  }

  close(failure?: BrokerFailure): void {
    this.#wasm = undefined;
    this.#failure ??= failure;
  }
}
