import type { QueueInfo } from 'leveret';
import type { Totals } from './source.ts';

/** A vhost's totals. A queue takes its counters with it when it goes, so what it acknowledged is remembered here. */
export class Tally {
  #acked = 0;
  #counted = new Map<string, number>();

  count(queues: QueueInfo[], published: number): Totals {
    const totals = { published, ready: 0, unacked: 0 };
    for (const { name, ready, unacked, counters } of queues) {
      const before = this.#counted.get(name) ?? 0;
      // A counter that has fallen belongs to a new queue of the same name.
      this.#acked += counters.acked - (counters.acked < before ? 0 : before);
      totals.ready += ready;
      totals.unacked += unacked;
    }
    this.#counted = new Map(queues.map(({ name, counters }) => [name, counters.acked]));
    return { ...totals, acked: this.#acked };
  }
}
