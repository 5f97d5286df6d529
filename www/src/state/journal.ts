import { isOfMessage, type MessageData, type SourceEvent } from '../sources/source.ts';

const MAX_EVENTS = 5000;
/** They read well on both the light and the dark background. */
const COLOURS = ['#2f8fef', '#ef4b5f', '#e8a013', '#17b28a', '#a566f0', '#ee6fb7', '#1db2cf', '#8aa82c'];
const MAX_KEYS = 1000;

export type Entry = SourceEvent & { serial: number };

/** The latest events or, given a recording's, all of them. */
export class Journal {
  /** Oldest first. */
  entries: Entry[] = [];
  readonly #colours = new Map<string, string>();
  readonly #capacity: number;
  #count = 0;

  constructor(recorded: SourceEvent[] = []) {
    this.#capacity = Math.max(recorded.length, MAX_EVENTS);
    for (const event of recorded) this.add(event);
  }

  add(event: SourceEvent): void {
    this.entries.push({ ...event, serial: this.#count++ });
    if (this.entries.length > this.#capacity * 1.2) this.entries = this.entries.slice(-this.#capacity);
    if (isOfMessage(event)) this.colourOf(event.message);
  }

  /** Newest first, of the entries before `end`. */
  latest(limit: number, isWanted: (entry: Entry) => boolean, end = this.entries.length): Entry[] {
    const found: Entry[] = [];
    for (let index = end - 1; index >= 0 && found.length < limit; index--) {
      const entry = this.entries[index] as Entry;
      if (isWanted(entry)) found.push(entry);
    }
    return found;
  }

  /** What happened to a message, and the faults that struck it. */
  storyOf(id: number): Entry[] {
    return this.entries.filter((entry) => 'id' in entry && entry.id === id);
  }

  /** Each routing key has a colour, given out in the order that keys are first seen. */
  colourOf({ routingKey }: Pick<MessageData, 'routingKey'>): string {
    if (this.#colours.size > MAX_KEYS) this.#colours.clear();
    const colour = this.#colours.get(routingKey) ?? (COLOURS[this.#colours.size % COLOURS.length] as string);
    this.#colours.set(routingKey, colour);
    return colour;
  }
}
