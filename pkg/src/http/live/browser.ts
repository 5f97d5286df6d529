// Reads, moves and deletes the ready messages of one queue, as one user. `src/wasm/browsing.rs` is the other side.
import { randomUUID } from 'node:crypto';
import HTTP from '#packed/http';
import { type CoreWith, withPart } from '../../engine/core.ts';
import type { Engine } from '../../engine/engine.ts';
import { type Message, NOBODY } from '../../message.ts';
import { HttpError } from '../errors.ts';
import type { Call } from '../route.ts';
import { vhostOf } from '../scope.ts';
import type { Work } from '../slices.ts';

/** How many ids are asked for in one step. */
const STEP = 1000;
/** Ids can start again in a new process. */
const RUN = randomUUID().slice(0, 8);

export interface Page {
  /** Every message that is there now has a lower id. */
  end: number;
  /** How many are ready. */
  total: number;
  ids: number[];
}

/** Does something to a message, and says whether that took it out of the queue. */
export type Action = (id: number) => boolean;

export class QueueBrowser {
  /** Ids start again in a queue that is declared anew, so they mean something only with this. */
  readonly edition: string;
  readonly #engine: Engine;
  readonly #place: [user: string, vhost: string, queue: string];

  /** With an `edition`, it refuses a queue that is not the one which that came from. */
  constructor(call: Call<{ vhost: string; name: string }>, edition?: string) {
    this.#engine = call.engine;
    this.#place = [call.user.name, vhostOf(call), call.params.name];
    this.edition =
      edition ?? `${RUN}-${call.engine.call((core) => withPart(core, HTTP).queueToBrowse(...this.#place))}`;
  }

  /** The queue and the permission are looked up each time, since either may go between two steps. */
  #call<T>(command: (core: CoreWith<'http'>, queue: number) => T): T {
    return this.#engine.call((plain) => {
      const core = withPart(plain, HTTP);
      const queue = core.queueToBrowse(...this.#place);
      if (this.edition === `${RUN}-${queue}`) return command(core, queue);
      throw new HttpError(409, 'conflict', 'the queue has been declared anew, or the broker has restarted');
    });
  }

  #batch(fill: (core: CoreWith<'http'>, queue: number) => number) {
    return this.#call((core, queue) => this.#engine.boundary.wasm.batches.copy(fill(core, queue)));
  }

  page(skip: number, limit: number): Page {
    const batch = this.#batch((core, queue) => core.readyOffsets(queue, skip, limit));
    const page: Page = { end: batch.f64(), total: batch.f64(), ids: [] };
    while (!batch.isDone()) page.ids.push(batch.f64());
    return page;
  }

  /** Undefined if it is not ready any more. */
  read(id: number): Message | undefined {
    const batch = this.#batch((core, queue) => core.showReady(queue, id));
    return batch.isDone() ? undefined : batch.message(0, NOBODY);
  }

  /** With no `to`, it goes back to the queue that it last died in. */
  move(id: number, to: string | undefined): boolean {
    return this.#call((core, queue) => core.moveReady(this.#place[0], queue, id, to));
  }

  drop(id: number): boolean {
    return this.#call((core, queue) => core.dropReady(queue, id));
  }

  /** Acts on each message whose id is below `end`. So one that comes back meanwhile is not met twice. */
  *each(end: number, act: Action): Work {
    for (let passed = 0, isLast = false; !isLast; yield) {
      const { ids } = this.page(passed, STEP);
      isLast = ids.length < STEP;
      for (const id of ids) {
        if (id >= end || !act(id)) passed++;
        yield;
      }
    }
  }
}
