import { Broker } from 'leveret';
import { audit } from 'leveret/testing';
import { toFields } from '../../design/json.ts';
import type { Design } from '../../design/schema.ts';
import { Topology } from '../../design/topology.ts';
import { Outline, termsOf } from '../outline.ts';
import { actorOf } from '../seen-routes.ts';
import {
  type Clock,
  isOfMessage,
  type MessageData,
  type Recording,
  type Snapshot,
  type Source,
  type SourceEvent,
  type Term,
} from '../source.ts';
import { Counts } from './counts.ts';
import { Participants } from './participants.ts';
import type { Run } from './run.ts';

/** A test is over in a moment, or skips hours. Gaps between events are kept within these, to be watchable. */
const MIN_GAP = 250;
const MAX_GAP = 2000;

/** A broker that has a run's topology and no messages, to say what is in effect and where a message would go. */
function modelOf(design: Design): Broker {
  const broker = new Broker({ clock: 'manual', rabbitmq: design.rabbitmq });
  new Topology(broker).follow(design);
  return broker;
}

/** Plays one vhost of a saved run. It routes nothing: the counts are those that the events show. */
export class Replay implements Source, Clock, Recording {
  readonly kind = 'replay';
  readonly clock = this;
  readonly recording = this;
  readonly run: Run;
  readonly vhosts: string[];
  readonly vhost: string;
  readonly start: number;
  readonly timeline: SourceEvent[];
  readonly failure?: string;
  readonly explain?: Source['explain'];
  readonly audit?: Source['audit'];
  listener: Source['listener'] = () => {};
  elapsed = 0;
  readonly #model?: Broker;
  readonly #participants: Participants;
  readonly #streams: Set<string>;
  /** When each event of the timeline is played. */
  readonly #playTimes: number[] = [];
  #counts: Counts;
  #played = 0;

  constructor(run: Run, wanted?: string) {
    const { timeline, design } = run;
    const busy = [...new Set(timeline.filter(isOfMessage).map((event) => event.vhost))];
    const vhost = wanted ?? busy[0] ?? '/';
    this.run = run;
    this.vhost = vhost;
    this.vhosts = [...new Set([...busy, vhost, ...(design?.queues.map((queue) => queue.vhost) ?? [])])];
    this.start = timeline[0]?.time ?? 0;
    this.failure = run.failure;
    this.timeline = timeline.flatMap((event): SourceEvent[] => {
      if (!isOfMessage(event)) return [event];
      return event.vhost === vhost ? [{ ...event, actor: actorOf(event) }] : [];
    });

    this.#participants = new Participants([], []);
    this.#streams = new Set();
    if (design?.vhosts.includes(vhost)) {
      const [model, outline] = [modelOf(design), new Outline(design, vhost)];
      const isHere = (part: { vhost: string }) => part.vhost === vhost;
      const queues = model.inspect('queues').filter(isHere);
      const findings = audit(model);
      this.#model = model;
      this.audit = () => findings;
      this.#participants = new Participants(
        outline.nodes(model.inspect('exchanges').filter(isHere), queues),
        outline.bindings,
      );
      this.#streams = new Set(queues.filter(({ type }) => type === 'stream').map(({ name }) => name));
      this.explain = ({ exchange, routingKey, headers }) =>
        model.vhost(vhost).explain(exchange, routingKey, { headers: toFields(headers) });
    }
    this.#counts = new Counts(this.#streams);

    let [at, time] = [0, this.start];
    for (const event of this.timeline) {
      at += Math.min(Math.max(event.time - time, MIN_GAP), MAX_GAP);
      time = event.time;
      this.#playTimes.push(at);
      if (isOfMessage(event)) this.#participants.add(event);
    }
  }

  #playNext(): SourceEvent {
    const event = this.timeline[this.#played++] as SourceEvent;
    if (isOfMessage(event)) this.#counts.add(event);
    return event;
  }

  async advance(ms: number): Promise<void> {
    this.elapsed = Math.min(this.elapsed + ms, this.#playTimes.at(-1) ?? 0);
    while (this.untilNextEvent() === 0) this.listener(this.#playNext());
  }

  seek(played: number): void {
    if (played <= this.#played) {
      this.#counts = new Counts(this.#streams);
      this.#played = 0;
    }
    while (this.#played < played - 1) this.#playNext();
    if (played > 0) this.listener(this.#playNext());
    this.elapsed = this.#playTimes[played - 1] ?? 0;
  }

  #until(index: number): number | undefined {
    const time = this.#playTimes[index];
    return time === undefined ? undefined : Math.max(time - this.elapsed, 0);
  }

  untilNextEvent(): number | undefined {
    return this.#until(this.#played);
  }

  untilNextExpiry(): number | undefined {
    return this.#until(this.timeline.findIndex(({ type }, index) => index >= this.#played && type === 'expired'));
  }

  read(): Snapshot {
    const nodes = [...this.#participants.nodes.values()].map((node) => this.#counts.fill(node));
    const queues = nodes.filter((node) => node.kind === 'queue');
    const sum = (count: 'ready' | 'unacked') => queues.reduce((total, queue) => total + queue[count], 0);
    const { published, acked } = this.#counts;
    return {
      elapsed: this.elapsed,
      nodes,
      bindings: this.#participants.bindings,
      links: this.#participants.seenRoutes.keep(nodes),
      totals: { published, acked, ready: sum('ready'), unacked: sum('unacked') },
      every: 1,
      played: this.#played,
    };
  }

  terms(): Term[] {
    const { design, timeline } = this.run;
    if (design) return termsOf(design);
    return timeline
      .filter(isOfMessage)
      .flatMap(({ vhost, message, queues = [] }) => [message.exchange, ...queues].map((text) => ({ vhost, text })));
  }

  peek(queue: string, limit: number): MessageData[] {
    return this.#counts.waiting(queue).slice(0, limit);
  }

  close(): void {
    this.#model?.close();
  }
}
