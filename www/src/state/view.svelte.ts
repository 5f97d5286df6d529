import { edgeId, linkOf } from '../sources/nodes.ts';
import type { Clock, Explained, MessageData, Snapshot, Source } from '../sources/source.ts';
import { buildGraph, type Graph, search, shapeOf } from './graph.ts';
import { Journal } from './journal.ts';
import { type Sample, Series } from './series.ts';
import { Traffic } from './traffic.ts';

type Selection = { type: 'node' | 'edge'; id: string } | { type: 'message'; id?: number; message: MessageData };

/** A frame that comes later than this, as in a hidden tab, does not make up the time. */
const MAX_FRAME = 100;
/** Counts are read this often, and less often the more nodes there are. */
const READ_INTERVAL = 100;
const READ_INTERVAL_EACH = 3;

/** What is on show of one source, and the controls of its clock. */
export class View {
  readonly source: Source;
  readonly journal = new Journal();
  readonly traffic = new Traffic();
  snapshot: Snapshot;
  samples = $state.raw<Sample[]>([]);
  selection = $state.raw<Selection>();
  explanation = $state.raw<Explained>();
  query = $state('');
  speed = $state(1);
  isPlaying = $state(true);
  hasNextEvent = $state(false);
  hasNextExpiry = $state(false);
  readonly #series = new Series();
  /** Dots stop when the user pauses, so that they can be clicked, but what a step sets off runs its course. */
  #isFrozen = false;
  /** The last of the moves of the clock that are under way, which take their turns. */
  #moving: Promise<void> | undefined;
  #isOpen = true;
  /** Time that the clock is behind. */
  #owed = 0;
  #sinceRead = 0;

  readonly whole: Graph = $derived.by(() => buildGraph(this.snapshot));
  readonly graph: Graph = $derived.by(() => search(this.whole, this.query));
  readonly shape: string = $derived(shapeOf(this.graph));

  /** Whether each edge that the explanation mentions would be taken. */
  readonly verdicts: Map<string, boolean> | undefined = $derived.by(() => {
    if (!this.explanation) return undefined;
    const verdicts = new Map<string, boolean>();
    for (const step of this.explanation.steps) {
      const link = linkOf(step);
      if (link && !verdicts.get(edgeId(link))) verdicts.set(edgeId(link), step.matched);
    }
    return verdicts;
  });

  constructor(source: Source) {
    this.source = source;
    this.snapshot = $state.raw(source.read());
    source.listener = (event) => {
      this.journal.add(event);
      this.traffic.add(event);
    };
    this.read();
  }

  read(): void {
    if (!this.#isOpen) return;
    const snapshot = this.source.read();
    this.#sinceRead = 0;
    this.#series.add(snapshot);
    this.snapshot = snapshot;
    this.samples = this.#series.samples;
    this.hasNextEvent = this.source.clock?.untilNextEvent() !== undefined;
    this.hasNextExpiry = this.source.clock?.untilNextExpiry() !== undefined;
  }

  /** Called for each frame, with the real time since the last. */
  tick(real: number): void {
    const ms = Math.min(real, MAX_FRAME);
    if (!this.#isFrozen) this.traffic.advance(ms * Math.min(this.speed, 3));
    if (this.isPlaying) {
      this.#owed = Math.min(this.#owed + ms * this.speed, 2 * MAX_FRAME * this.speed);
      const whole = Math.floor(this.#owed);
      if (!this.#moving) {
        this.#owed -= whole;
        this.#move((clock) => clock.advance(whole));
      }
    }
    this.#sinceRead += real;
    if (this.isPlaying && this.#sinceRead > READ_INTERVAL + READ_INTERVAL_EACH * this.snapshot.nodes.length)
      this.read();
  }

  #move(move: (clock: Clock) => Promise<void>): void {
    const { clock } = this.source;
    if (!clock) return;
    const moving = Promise.resolve(this.#moving)
      .then(() => (this.#isOpen ? move(clock) : undefined))
      .finally(() => {
        if (this.#moving === moving) this.#moving = undefined;
        if (!this.isPlaying) this.read();
      });
    this.#moving = moving;
  }

  toggle(): void {
    this.isPlaying = !this.isPlaying;
    this.#isFrozen = !this.isPlaying;
    this.read();
  }

  /** Pauses at the next event, or the next expiry. */
  skip(to: 'untilNextEvent' | 'untilNextExpiry'): void {
    this.isPlaying = this.#isFrozen = false;
    this.#move(async (clock) => {
      const wait = clock[to]();
      if (wait === undefined) return;
      const end = clock.elapsed + Math.max(wait, 1);
      // A long way is gone in turns, with frames between them, until the user plays or leaves.
      while (this.#isOpen && !this.isPlaying && clock.elapsed < end) {
        await clock.advance(end - clock.elapsed);
        this.read();
        if (this.#isOpen && clock.elapsed < end) await new Promise(requestAnimationFrame);
      }
    });
  }

  /** Shows at once what the user has just done. */
  async act(action: () => unknown): Promise<void> {
    this.#isFrozen = false;
    await action();
    this.read();
  }

  close(): void {
    this.#isOpen = false;
    this.source.close();
  }
}
