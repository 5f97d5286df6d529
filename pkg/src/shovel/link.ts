import { everyRealTime } from '#platform';
import type { End, ShovelCore } from '../engine/core.ts';
import { BrokerError } from '../errors.ts';
import type { Endpoint, Wire } from './endpoint.ts';

/** How often the core is told that time has passed, in milliseconds. A tick that comes late counts for no more. */
const TICK = 250;

/** One connection of one end. It moves bytes between a wire and the core, and is of no more use once it has failed. */
export class Link {
  readonly #core: ShovelCore;
  readonly #end: End;
  readonly #name: string;
  readonly #onChange: () => void;
  readonly #stopTicking: (() => void) | undefined;
  #wire: Wire | undefined;
  #failure: Error | undefined;
  #isReading = true;

  /** `onChange` must `flush` both ends, since what comes from one makes bytes for the other. */
  constructor(core: ShovelCore, end: End, { name, login, dial }: Endpoint, onChange: () => void) {
    this.#core = core;
    this.#end = end;
    this.#name = name;
    this.#onChange = onChange;
    core.open(end, login);
    if (login.heartbeat !== 0) this.#stopTicking = everyRealTime(TICK, () => this.#tell(() => core.tick(end, TICK)));
    try {
      this.#wire = dial({
        receive: (bytes) => this.#tell(() => core.receive(end, bytes)),
        closed: (cause) => this.#tell(() => this.cut(cause ?? new Error(`${name}: the connection was closed`))),
      });
    } catch (error) {
      this.cut(error as Error);
    }
  }

  get isReady(): boolean {
    return !this.isClosed && this.#core.isReady(this.#end);
  }

  get isClosed(): boolean {
    return this.#wire === undefined;
  }

  /** The first thing that went wrong. */
  get failure(): Error | undefined {
    return this.#failure;
  }

  /** Does as the core asks. */
  flush(): void {
    const [core, end, wire] = [this.#core, this.#end, this.#wire];
    if (!wire) return;
    const bytes = core.takeOutput(end);
    if (bytes) wire.write(bytes);
    this.#failure ??= this.#readFailure();
    if (core.isClosed(end)) {
      this.cut();
    } else if (this.#isReading !== core.wantsInput(end)) {
      this.#isReading = !this.#isReading;
      wire.setReading(this.#isReading);
    }
  }

  /** Begins to close in good order. */
  close(): void {
    this.#tell(() => this.#core.close(this.#end));
  }

  /** Hangs up now. */
  cut(cause?: Error): void {
    const wire = this.#wire;
    this.#wire = undefined;
    this.#failure ??= cause;
    this.#stopTicking?.();
    this.#core.disconnect(this.#end);
    wire?.reset();
  }

  /** Once it is closed, the core's end may belong to a newer link. */
  #tell(news: () => void): void {
    if (this.isClosed) return;
    news();
    this.#onChange();
  }

  #readFailure(): Error | undefined {
    const cause = this.#core.failure(this.#end);
    if (cause === undefined) return undefined;
    const [code, message] = [this.#core.failureCode(this.#end), `${this.#name}: ${cause}`];
    return code === undefined ? new Error(message) : new BrokerError(code, message);
  }
}
