import type { Finding } from 'leveret/testing';
import { untrack } from 'svelte';
import type { NodeId } from '../design/kinds.ts';
import { edgeId, linkOf } from '../sources/nodes.ts';
import {
  type Clock,
  type Explained,
  isTrouble,
  type MessageData,
  type Snapshot,
  type Source,
} from '../sources/source.ts';
import { t } from '../text/language.ts';
import { buildGraph, type Graph, shapeOf } from './graph.ts';
import { Journal } from './journal.ts';
import { errorsFirst, fromFindings, fromGraph, type Problem, refusalsIn } from './problems.ts';
import { around, FEW_NODES, type Focus, fansOut, hubOf, including, pathOf, search } from './scope.ts';
import { type Sample, Series } from './series.ts';
import { Traffic } from './traffic.ts';

/** `key` is the same for as long as one thing is selected, even if that is renamed. */
export type Selection = { key?: object } & (
  | { type: 'node' | 'edge'; id: string }
  | { type: 'message'; id?: number; message: MessageData; isWaiting?: boolean }
);

/** A frame that comes later than this, as in a hidden tab, does not make up the time. */
const MAX_FRAME = 100;
/** Counts are read this often, and less often the more nodes there are. */
const READ_INTERVAL = 100;
const READ_INTERVAL_EACH = 3;
/** An audit costs more than a reading, so while the clock runs, only one reading in this many has one. */
const READS_PER_AUDIT = 8;

/** What is on show of one source, and the controls of its clock. */
export class View {
  readonly source: Source;
  readonly journal: Journal;
  readonly traffic = new Traffic();
  snapshot: Snapshot;
  /** The charts' lines, and their figures at this moment. */
  samples = $state.raw<Sample[]>([]);
  sample = $state.raw<Sample>();
  /** Of every vhost, if the source has an audit. */
  findings = $state.raw<Finding[]>();
  selection = $state.raw<Selection>();
  /** Where a message that the user has asked about would go, from this exchange. */
  explanation = $state.raw<Explained & { exchange: string }>();
  /** Whether the user is asking where a message would go. */
  isAsking = $state(false);
  query = $state('');
  focus = $state.raw<Focus>();
  /** What is open beside the graph. */
  pane = $state<'list' | 'problems'>();
  speed = $state(1);
  isPlaying = $state(true);
  hasNextEvent = $state(false);
  hasNextExpiry = $state(false);
  #series: Series;
  /** Nodes that the user has added, which stay on show whatever the focus. */
  #added = $state.raw<NodeId[]>([]);
  /** Dots stop when the user pauses, so that they can be clicked, but what a step sets off runs its course. */
  #isFrozen = false;
  /** The last of the moves of the clock that are under way, which take their turns. */
  #moving: Promise<void> | undefined;
  #isOpen = true;
  /** Time that the clock is behind. */
  #owed = 0;
  #sinceRead = 0;
  #reads = 0;

  /** The vhost's graph, with its counts of the moment. */
  readonly whole: Graph = $derived.by(() => buildGraph(this.snapshot, t().matches));
  readonly #shape: string = $derived(shapeOf(this.whole));
  /** The same, but it changes only with the topology, so what is built from it holds still while messages flow. */
  readonly topology: Graph = $derived.by(() => {
    void this.#shape;
    return untrack(() => this.whole);
  });
  readonly isLarge: boolean = $derived(this.topology.nodes.size > FEW_NODES);
  readonly #found: Problem[] = $derived.by(() => {
    const here = this.findings?.filter(({ vhost = this.source.vhost }) => vhost === this.source.vhost);
    return here ? fromFindings(this.topology, here) : fromGraph(this.topology);
  });
  readonly problems: Problem[] = $derived(errorsFirst([...refusalsIn(this.whole), ...this.#found]));

  /** The level of each node's worst problem. */
  readonly levels = $derived(new Map(this.problems.toReversed().map(({ node, level }) => [node, level])));

  /** Why only a part of the graph is on show. */
  readonly scope: 'path' | 'search' | 'focus' | undefined = $derived.by(() => {
    const isFocused = this.focus && this.topology.nodes.has(this.focus.id);
    const narrowed = this.query.trim() ? 'search' : isFocused ? 'focus' : undefined;
    return this.explanation && (this.isLarge || narrowed) ? 'path' : narrowed;
  });

  readonly #scoped: Graph = $derived.by(() => {
    const { topology, scope, focus } = this;
    if (scope === 'path' && this.explanation) return pathOf(topology, this.explanation.exchange, this.explanation);
    if (scope === 'search') return search(topology, this.query);
    return scope === 'focus' && focus ? around(topology, focus, this.source) : topology;
  });

  /** The part that is on show. */
  readonly graph: Graph = $derived.by(() =>
    this.scope === 'focus' ? including(this.#scoped, this.topology, this.#added) : this.#scoped,
  );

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
    this.journal = new Journal(source.recording?.timeline);
    this.snapshot = $state.raw(source.read());
    this.#series = new Series(this.snapshot);
    source.listener = (event) => {
      if (!source.recording) this.journal.add(event);
      this.traffic.add(event);
    };
    this.read();
  }

  read(isAudited = true): void {
    if (!this.#isOpen) return;
    if (isAudited) this.findings = this.source.audit?.();
    const snapshot = this.source.read();
    this.#sinceRead = 0;
    this.snapshot = snapshot;
    this.sample = this.#series.add(snapshot);
    // Drawing the charts at every reading would cost frames, so while the clock runs they gain a point a second.
    this.samples = this.isPlaying ? this.#series.samples : [...this.#series.samples, this.sample];
    this.hasNextEvent = this.source.clock?.untilNextEvent() !== undefined;
    this.hasNextExpiry = this.source.clock?.untilNextExpiry() !== undefined;
  }

  select(type: 'node' | 'edge', id: string): void {
    const exists = this.whole[`${type}s`].has(id);
    if (exists && this.selection?.id !== id) this.selection = { type, id, key: {} };
  }

  /** Shows all of the graph or, given a node, only what leads to and from that. */
  focusOn(id?: NodeId, isNear?: boolean): void {
    this.query = '';
    this.isAsking = false;
    this.#added = [];
    const isCrowded = (of: NodeId) => fansOut(around(this.topology, { id: of, isNear: false }, this.source));
    this.focus = id === undefined ? undefined : { id, isNear: isNear ?? isCrowded(id) };
  }

  /** Starts where messages come in, if there is too much to show whole. */
  focusOnHub(): void {
    if (this.isLarge) this.focusOn(hubOf(this.topology));
  }

  /** Selects a node that may not be on show. */
  goTo(id: NodeId): void {
    if (this.isLarge) this.focusOn(id);
    else if (!this.graph.nodes.has(id)) this.focusOn();
    this.select('node', id);
  }

  noteAdded(id: NodeId): void {
    this.query = '';
    this.isAsking = false;
    this.#added = [...this.#added, id];
    this.select('node', id);
  }

  noteRenamed(from: NodeId, to: NodeId): void {
    this.#added = this.#added.map((id) => (id === from ? to : id));
    if (this.focus?.id === from) this.focus = { ...this.focus, id: to };
    if (this.selection?.id === from) this.selection = { ...this.selection, type: 'node', id: to };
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
      this.read(++this.#reads % READS_PER_AUDIT === 0);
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

  /** Pauses a recording where this many of its events have been played. */
  seek(played: number): void {
    this.isPlaying = this.#isFrozen = false;
    this.#owed = 0;
    this.traffic.clear();
    this.source.recording?.seek(played);
    this.#series = new Series(this.source.read());
    this.read();
  }

  /** How many events of a recording are played once the next thing has gone wrong, if anything more does. */
  get nextTrouble(): number | undefined {
    const { played = 0 } = this.snapshot;
    const index = this.source.recording?.timeline.findIndex((event, at) => at >= played && isTrouble(event)) ?? -1;
    return index < 0 ? undefined : index + 1;
  }

  /** Shows at once what the user has just done. */
  act(action: () => void): void {
    this.#isFrozen = false;
    action();
    this.read();
  }

  close(): void {
    this.#isOpen = false;
    this.source.close();
  }
}
