import type { Happening, MessageData } from '../sources/source.ts';

const MAX_EVENTS = 5000;
/** They read well on both the light and the dark background. */
const COLOURS = ['#2f8fef', '#ef4b5f', '#e8a013', '#17b28a', '#a566f0', '#ee6fb7', '#1db2cf', '#8aa82c'];
const MAX_KEYS = 1000;

export interface Entry extends Happening {
  serial: number;
}

/** The latest events. */
export class Journal {
  #entries: Entry[] = [];
  readonly #colours = new Map<string, string>();
  /** How many there have ever been. */
  count = 0;

  add(event: Happening): void {
    this.#entries.push({ ...event, serial: this.count++ });
    if (this.#entries.length > MAX_EVENTS * 1.2) this.#entries = this.#entries.slice(-MAX_EVENTS);
    this.colourOf(event.message);
  }

  /** Newest first. */
  latest(limit: number, isWanted: (entry: Entry) => boolean): Entry[] {
    const found: Entry[] = [];
    for (let index = this.#entries.length - 1; index >= 0 && found.length < limit; index--) {
      const entry = this.#entries[index] as Entry;
      if (isWanted(entry)) found.push(entry);
    }
    return found;
  }

  storyOf(id: number): Entry[] {
    return this.#entries.filter((entry) => entry.id === id);
  }

  /** A peeked message has no id. This finds it, if just one that came to the queue looks the same. */
  identify(queue: string, { body, routingKey }: MessageData): number | undefined {
    const alike = this.#entries.filter(
      ({ queues, message }) => queues?.includes(queue) && message.body === body && message.routingKey === routingKey,
    );
    return new Set(alike.map(({ id }) => id)).size === 1 ? alike[0]?.id : undefined;
  }

  /** Each routing key has a colour, given out in the order that keys are first seen. */
  colourOf({ routingKey }: Pick<MessageData, 'routingKey'>): string {
    if (this.#colours.size > MAX_KEYS) this.#colours.clear();
    const colour = this.#colours.get(routingKey) ?? (COLOURS[this.#colours.size % COLOURS.length] as string);
    this.#colours.set(routingKey, colour);
    return colour;
  }
}
