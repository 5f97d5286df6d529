import type { ExchangeInfo, QueueInfo } from 'leveret';
import { type NodeId, nodeId } from '../../design/kinds.ts';
import type { Absence } from '../nodes.ts';
import type { Deletion } from '../source.ts';

type Declared = QueueInfo | ExchangeInfo;

const isQueue = (info: Declared): info is QueueInfo => 'ready' in info;
const idOf = (info: Declared): NodeId => nodeId(isQueue(info) ? 'queue' : 'exchange', info.name);
const expires = (info: Declared): boolean => isQueue(info) && 'expires' in info.settings;

/** Watches the queues and exchanges that can delete themselves, of which a broker gives no notice. */
export class Deletions {
  readonly absences = new Map<NodeId, Absence>();
  /** As each was last seen. */
  #watched = new Map<NodeId, Declared>();

  constructor(queues: QueueInfo[], exchanges: ExchangeInfo[]) {
    this.find(queues, exchanges, 0);
  }

  get areAwaited(): boolean {
    return this.#watched.size > 0;
  }

  /** Those that have gone since it was last asked. */
  find(queues: QueueInfo[], exchanges: ExchangeInfo[], time: number): Deletion[] {
    const before = this.#watched;
    const deletable = [...queues, ...exchanges].filter((info) => info.autoDelete || expires(info));
    this.#watched = new Map(deletable.map((info) => [idOf(info), info]));
    return [...before]
      .filter(([id]) => !this.#watched.has(id))
      .map(([id, info]) => {
        const hasLostConsumer = info.autoDelete && isQueue(info) && info.consumers > 0;
        const absence = expires(info) && !hasLostConsumer ? 'expired' : 'auto-deleted';
        this.absences.set(id, absence);
        return { type: 'gone', time, name: info.name, absence };
      });
  }
}
