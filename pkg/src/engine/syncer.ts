import { nextTurn } from '#platform';
import { BrokerError } from '../errors.ts';
import type { Disk } from '../storage/disk.ts';
import type { Core } from './core.ts';

const INTERNAL_ERROR = 541;

/** Keeps one sync under way for as long as there is something to sync. Each serves all who wrote before it began. */
export class Syncer {
  readonly #core: Core;
  readonly #disk: Disk;
  readonly #onSynced: (failure?: BrokerError) => void;
  #round: Promise<void> | undefined;
  #failure: BrokerError | undefined;
  #waiting = 0;

  /** `onSynced` is given a failure only if no caller of `synced` is there to be told of it. */
  constructor(core: Core, disk: Disk, onSynced: (failure?: BrokerError) => void) {
    this.#core = core;
    this.#disk = disk;
    this.#onSynced = onSynced;
  }

  request(): Promise<void> {
    this.#round ??= this.#sync();
    return this.#round;
  }

  async #sync(): Promise<void> {
    // Lets the publishers of this turn of the event loop all in.
    await new Promise<void>(nextTurn);
    this.#core.beginSync();
    const failure = this.#core.finishSync(await this.#disk.sync().then(() => undefined, String));
    if (failure !== undefined) {
      this.#failure = new BrokerError(INTERNAL_ERROR, `INTERNAL_ERROR - storage has failed: ${failure}`);
    }
    this.#round = undefined;
    this.#onSynced(this.#waiting > 0 ? undefined : this.#failure);
  }

  /** Resolves once all that has been done so far is safe. */
  async synced(): Promise<void> {
    const changes = this.#core.insist();
    this.#waiting++;
    try {
      while (!this.#core.hasSynced(changes) && !this.#failure) await this.request();
    } finally {
      this.#waiting--;
    }
    if (this.#failure) throw this.#failure;
  }

  async close(): Promise<void> {
    try {
      await this.#round;
      this.#core.tidy();
      await this.synced();
      // The last sync left a note of how far it reached.
      await this.#disk.sync();
    } finally {
      await this.#disk.close();
    }
  }
}
