import { nextTurn } from '#platform';
import { BrokerError, INTERNAL_ERROR } from '../errors.ts';
import type { Disk } from '../storage/disk.ts';
import type { Core } from './core.ts';

/** `isAwaited` is whether a caller of `synced` is there to be told of a failure. */
type OnSynced = (failure: BrokerError | undefined, isAwaited: boolean) => void;

/** Keeps one sync under way for as long as there is something to sync. Each serves all who wrote before it began. */
export class Syncer {
  readonly #core: Core;
  readonly #disk: Disk;
  readonly #onSynced: OnSynced;
  #round: Promise<void> | undefined;
  #failure: BrokerError | undefined;
  #waiting = 0;

  constructor(core: Core, disk: Disk, onSynced: OnSynced) {
    this.#core = core;
    this.#disk = disk;
    this.#onSynced = onSynced;
  }

  get isSyncing(): boolean {
    return this.#round !== undefined;
  }

  request(): Promise<void> {
    // Only a trap makes a sync throw. The engine reports that, so here it is kept only for callers of `synced`.
    this.#round ??= this.#sync().catch((trap) => {
      this.#failure = trap;
    });
    return this.#round;
  }

  async #sync(): Promise<void> {
    // Lets the publishers of this turn of the event loop all in.
    await new Promise<void>(nextTurn);
    this.#core.beginSync();
    const failure = this.#core.finishSync(await this.#disk.sync().then(() => undefined, String));
    if (failure !== undefined) {
      this.#failure = new BrokerError(INTERNAL_ERROR, `INTERNAL_ERROR - storage has failed: ${failure}`, {
        reason: { kind: 'StorageFailed', failure },
      });
    }
    this.#round = undefined;
    this.#onSynced(this.#failure, this.#waiting > 0);
  }

  /** Resolves once all that has been done so far is safe. */
  async synced(): Promise<void> {
    const changes = this.#core.requestSync();
    this.#waiting++;
    try {
      while (!this.#failure && !this.#core.hasSynced(changes)) await this.request();
    } finally {
      this.#waiting--;
    }
    if (this.#failure) throw this.#failure;
  }

  /** Closes the disk without the core, which has trapped. The store is left as a crash would leave it. */
  async abandon(): Promise<void> {
    await this.#round;
    await this.#disk.close();
  }

  async close(): Promise<void> {
    try {
      await this.#round;
      this.#core.compactStore();
      await this.synced();
      // The last sync left a note of how far it reached.
      await this.#disk.sync();
    } finally {
      await this.#disk.close();
    }
  }
}
