import type { Messages } from '../../channel/messages.ts';
import { type Copy, copyOf, costOf } from '../copies.ts';

/** Passes one consumer's messages to its tab, no further than the tab has allowed, since a channel has no back-pressure. */
export class Feed {
  readonly #messages: Messages;
  readonly #deliver: (copy: Copy) => void;
  #sent = 0;
  #allowed = 0;
  #isWaitingForTab = true;

  constructor(messages: Messages, deliver: (copy: Copy) => void) {
    this.#messages = messages;
    this.#deliver = deliver;
  }

  /** Goes on until all that it has ever sent costs this much. */
  allow(total: number): void {
    this.#allowed = total;
    // It fails only with the broker, and then the term ends.
    if (this.#isWaitingForTab) this.#run().catch(() => {});
  }

  close(): void {
    this.#messages.cancel();
  }

  async #run(): Promise<void> {
    this.#isWaitingForTab = false;
    while (this.#sent < this.#allowed) {
      const { value } = await this.#messages.next();
      if (!value) return;
      const copy = copyOf(value);
      this.#sent += costOf(copy);
      this.#deliver(copy);
    }
    this.#isWaitingForTab = true;
  }
}
