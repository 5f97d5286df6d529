// The samples that the management API keeps, as the charts take them.
import { Preference } from '../../preferences/preference.svelte.ts';

/** The counts are sums since the start, and the newest is first. */
interface Details {
  samples?: { sample: number; timestamp: number }[];
}

interface Depths {
  messages_ready?: number;
  messages_unacknowledged?: number;
  messages_ready_details?: Details;
  messages_unacknowledged_details?: Details;
}

/** Of a queue, or of the overview, which has its depths under `queue_totals`. */
export interface History extends Depths {
  queue_totals?: Depths;
  message_stats?: Partial<Record<`${'publish' | 'deliver_get' | 'ack'}_details`, Details>>;
}

export type Point = Record<'time' | 'published' | 'delivered' | 'acked' | 'ready' | 'unacked', number>;

/** In seconds. */
export const SPANS = ['60', '600', '3600'] as const;

/** How far back the charts go. */
export const span = new Preference('leveret.span', SPANS, () => '60');

export function historyQuery(): Record<string, number> {
  const step = span.current === '3600' ? 60 : 5;
  // One more, since a rate takes two samples.
  const age = Number(span.current) + step;
  return { lengths_age: age, lengths_incr: step, msg_rates_age: age, msg_rates_incr: step };
}

/** Oldest first. The time is in seconds, and is zero for the newest. */
export function samplesOf(history: History | undefined): Point[] {
  const [depths, stats] = [history?.queue_totals ?? history, history?.message_stats];
  const ready = depths?.messages_ready_details?.samples ?? [];
  const newest = ready[0]?.timestamp ?? 0;
  const rate = ({ samples = [] }: Details = {}, index: number): number => {
    const [later, earlier] = [samples[index], samples[index + 1]];
    if (!later || !earlier) return 0;
    return Math.max((1000 * (later.sample - earlier.sample)) / (later.timestamp - earlier.timestamp), 0);
  };
  // The oldest has none before it, and so no rates.
  const points = ready.slice(0, Math.max(ready.length - 1, 1)).map(({ sample, timestamp }, index) => ({
    time: (timestamp - newest) / 1000,
    published: rate(stats?.publish_details, index),
    delivered: rate(stats?.deliver_get_details, index),
    acked: rate(stats?.ack_details, index),
    ready: sample,
    unacked: depths?.messages_unacknowledged_details?.samples?.[index]?.sample ?? 0,
  }));
  return points.reverse();
}
