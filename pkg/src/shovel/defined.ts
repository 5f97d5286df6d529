// The shovels that parameters define and that name another host. The core runs the others by itself.
import SHOVEL from '#packed/shovel';
import { MAX_DELAY } from '../check.ts';
import { Instance } from '../engine/core.ts';
import type { Engine } from '../engine/engine.ts';
import type { JsonObject, ShovelInfo } from '../types/inspection.ts';
import type { Endpoint } from './endpoint.ts';
import { localEndpoint } from './local.ts';
import { Mover } from './mover.ts';

/** The first wait after a failure, in milliseconds. It doubles up to the shovel's `reconnect-delay`. */
const FIRST_DELAY = 250;

export interface RemoteShovel {
  /** A new one whenever the shovel is changed or restarted. */
  id: number;
  vhost: string;
  name: string;
  value: JsonObject;
  /** An administrator made it over HTTP. */
  isTrusted: boolean;
  /** For an end that is on this broker. */
  sourceVhost: string | null;
  targetVhost: string | null;
  nextOffset: number | null;
}

export interface ShovelHost {
  allows(shovel: RemoteShovel): boolean;
  endpointAt(uri: string): Endpoint;
}

/** Keeps a mover going for each of them that is allowed to run. */
export class DefinedShovels {
  readonly #engine: Engine;
  readonly #host: ShovelHost;
  readonly #stoppers = new Map<number, () => void>();
  readonly #running = new Set<Promise<void>>();

  constructor(engine: Engine, host: ShovelHost) {
    this.#engine = engine;
    this.#host = host;
  }

  /** Starts and stops them to match the parameters. */
  readonly follow = (): void => {
    const all: RemoteShovel[] = this.#engine.isOpen ? this.#engine.call((core) => core.remoteShovels()) : [];
    const wanted = new Map(all.filter(this.#host.allows).map((shovel) => [shovel.id, shovel]));
    for (const [id, stop] of this.#stoppers) {
      if (wanted.has(id)) continue;
      this.#stoppers.delete(id);
      stop();
    }
    for (const shovel of wanted.values()) {
      if (!this.#stoppers.has(shovel.id)) this.#stoppers.set(shovel.id, this.#start(shovel));
    }
  };

  /** Resolves once those that have been stopped have closed their ends. */
  async stopped(): Promise<void> {
    if (this.#stoppers.size === 0) await Promise.all(this.#running);
  }

  /** Returns what stops it. */
  #start(shovel: RemoteShovel): () => void {
    const engine = this.#engine;
    const { id, vhost, name, value } = shovel;
    // In an instance of its own, so that the messages on their way take none of the broker's memory.
    const core = new Instance(SHOVEL).Shovel.defined({ ...shovel, isStream: this.#readsStream(shovel) });
    const report = (state: ShovelInfo['state'], reason?: string): void =>
      engine.boundary.inBackground(() =>
        engine.call((broker) => broker.reportShovel(id, state, reason, core.moved(), core.nextOffset())),
      );
    const endpoint = (localVhost: string | null, key: string): Endpoint =>
      localVhost === null ? this.#host.endpointAt(String([value[key]].flat()[0])) : localEndpoint(engine, localVhost);

    let ends: Record<'source' | 'target', Endpoint>;
    try {
      ends = { source: endpoint(shovel.sourceVhost, 'src-uri'), target: endpoint(shovel.targetVhost, 'dest-uri') };
    } catch (error) {
      report('terminated', (error as Error).message);
      return () => {};
    }
    const delay = Math.min(Number(value['reconnect-delay'] ?? 5) * 1000, MAX_DELAY);
    let reported: number | undefined;
    const mover = new Mover(core, {
      ...ends,
      reconnectDelay: FIRST_DELAY,
      maxReconnectDelay: delay,
      report(error) {
        reported = undefined;
        report('terminated', error.message);
        if (delay <= 0) mover.stop();
      },
      onChange: () => {
        if (mover.isStopped) return;
        if (core.isFinished()) {
          mover.stop();
          // Only once its last acknowledgements are out, and if no other shovel has taken its name meanwhile.
          running.then(() => {
            if (!this.#stoppers.delete(id)) return;
            engine.boundary.inBackground(() => engine.call((broker) => broker.clearParameter(vhost, 'shovel', name)));
          });
        } else if (mover.isMoving && reported !== mover.moved) {
          reported = mover.moved;
          report('running');
        }
      },
    });
    report('starting');
    const running: Promise<void> = mover.run().finally(() => this.#running.delete(running));
    this.#running.add(running);
    return () => {
      mover.stop();
      report('terminated');
    };
  }

  /** Another broker cannot be asked, so there it goes by the arguments that only a stream takes. */
  #readsStream({ sourceVhost, value }: RemoteShovel): boolean {
    const [queue, consumerArguments, queueArguments] = ['queue', 'consumer-args', 'queue-args'].map(
      (key) => value[`src-${key}`],
    );
    const known =
      sourceVhost && this.#engine.call((core) => core.inspectOne('queues', sourceVhost, String(queue ?? '')));
    if (known) return known.type === 'stream';
    return 'x-stream-offset' in Object(consumerArguments) || Object(queueArguments)['x-queue-type'] === 'stream';
  }
}
