import { Broker } from '../../broker.ts';
import { engineOf } from '../../engine/engine-of.ts';
import { startFromStorage } from '../../engine/start.ts';
import { connect } from '../../storage/chunks.ts';
import { loadDatabase } from '../../storage/database.ts';
import type { Disk } from '../../storage/disk.ts';
import type { BrokerOptions } from '../../types/options.ts';
import { startTicking } from '../line.ts';
import { type Announcement, type Lobby, openLobby, VERSION, whenReleased } from '../protocol.ts';
import { FencedChunks } from './fence.ts';
import { ServedTab } from './served-tab.ts';
import { Shovels } from './shovels.ts';

/** Any other frozen tab holds up only its own messages, so it is given this many times as long as a frozen holder. */
const TAB_TIMEOUT_FACTOR = 3;

export interface Store {
  readonly name: string;
  readonly options: BrokerOptions;
  /** The milliseconds of silence after which a holder counts as frozen. */
  readonly takeoverAfter: number;
}

/** One tab's time as the holder: it opens the store, and serves every tab, its own included. */
export class Term {
  readonly #store: Store;
  readonly #prefix: string;
  readonly #id: string;
  readonly #tabs = new Map<string, { served: ServedTab; stopWatching(): void }>();
  #fencedOut: string[] = [];
  #chunks: FencedChunks | undefined;
  #open: { broker: Broker; shovels: Shovels } | undefined;
  #isEnded = false;
  #onEnd!: () => void;
  readonly #ended = new Promise<void>((resolve) => {
    this.#onEnd = resolve;
  });

  constructor(store: Store) {
    this.#store = store;
    this.#prefix = `leveret-term:${JSON.stringify(store.name)}:`;
    this.#id = this.#prefix + crypto.randomUUID();
  }

  get isServing(): boolean {
    return this.#open !== undefined;
  }

  /** Resolves when it has been ended or replaced, and rejects if the store cannot be opened or has failed. */
  async run(): Promise<void> {
    await navigator.locks.request(this.#id, async () => {
      if (this.#isEnded) return;
      const lobby = openLobby(this.#store.name, (heard, version) => this.#hear(lobby, heard, version));
      try {
        await this.#serve(lobby);
      } catch (error) {
        if (!this.#chunks?.isFencedOut) throw error;
      } finally {
        lobby.close();
      }
    });
  }

  end(): void {
    this.#isEnded = true;
    this.#onEnd();
  }

  async #serve(lobby: Lobby): Promise<void> {
    const { name, options, takeoverAfter } = this.#store;
    this.#announce(lobby);
    const broker = await Broker.around(await startFromStorage(name, options, () => this.#openDisk()), options);
    // No handler runs on this broker, so its only errors are failures, which end the term.
    broker.on('error', () => {});
    this.#open = { broker, shovels: new Shovels(broker) };
    if (!this.#isEnded) this.#announce(lobby);
    const stopTicking = startTicking(takeoverAfter, (elapsed) => this.#tick(elapsed));

    const failure = await Promise.race([this.#ended, engineOf(broker).failure]);
    this.#isEnded = true;
    this.#open = undefined;
    stopTicking();
    await Promise.all([...this.#tabs.keys()].map((tab) => this.#remove(tab)?.dismiss()));
    await broker.close();
    if (failure) throw failure;
  }

  /** Every term takes its lock before it looks for others', so of any two, at least one fences the other out. */
  async #openDisk(): Promise<Disk> {
    const chunks = new FencedChunks(await connect(this.#store.name), this.#id);
    this.#chunks = chunks;
    try {
      const { held = [] } = await navigator.locks.query();
      this.#fencedOut = held.flatMap(({ name, mode }) =>
        mode === 'exclusive' && name?.startsWith(this.#prefix) && name !== this.#id ? [name] : [],
      );
      await chunks.fenceOut(this.#fencedOut);
    } catch (error) {
      chunks.close();
      throw error;
    }
    return loadDatabase(chunks, async () => {});
  }

  #announce(lobby: Lobby): void {
    const term = this.#id;
    const lines = [...this.#tabs.values()].map(({ served }) => served.line);
    lobby.announce(
      this.#open ? { type: 'holding', term, fencedOut: this.#fencedOut, lines } : { type: 'opening', term },
    );
  }

  #hear(lobby: Lobby, heard: Announcement, version: unknown): void {
    if (this.#isEnded) return;
    if (heard.type === 'who') this.#announce(lobby);
    if (heard.type !== 'join' || heard.term !== this.#id || version !== VERSION || !this.#open) return;
    const { tab, line } = heard;
    const drop = (): void => this.#remove(tab)?.drop();
    drop();
    const served = new ServedTab(this.#open.broker, this.#open.shovels, line, drop);
    this.#tabs.set(tab, { served, stopWatching: whenReleased(tab, drop) });
  }

  #tick(elapsed: number): void {
    for (const [tab, { served }] of this.#tabs) {
      if (served.tick(elapsed) > TAB_TIMEOUT_FACTOR * this.#store.takeoverAfter) this.#remove(tab)?.drop();
    }
  }

  #remove(tab: string): ServedTab | undefined {
    const entry = this.#tabs.get(tab);
    this.#tabs.delete(tab);
    entry?.stopWatching();
    return entry?.served;
  }
}
