/** Rates are averaged over about this many milliseconds. */
const WINDOW = 5000;

interface Reading {
  time: number;
  value: number;
}

interface Track {
  /** Oldest first, from just before the window. */
  readings: Reading[];
  changedAt: number;
}

export interface Trend {
  /** The change in a second. Undefined until there are two readings. */
  rate: number | undefined;
  /** The milliseconds for which it is known not to have changed. */
  stillFor: number;
}

/** Turns the numbers in one state after another into rates. What a state does not mention is forgotten. */
export class Meter {
  #tracks = new Map<string, Track>();
  #previous = new Map<string, Track>();
  #time = 0;
  #previousTime: number | undefined;

  /** Begins the readings of one moment. */
  begin(time: number): void {
    this.#previousTime = this.#time || undefined;
    [this.#previous, this.#tracks, this.#time] = [this.#tracks, new Map(), time];
  }

  /** For a number that only grows. If it has fallen, it is that of something new with the same name. */
  counter(key: string, value: number): Trend {
    if (value < (this.#previous.get(key)?.readings.at(-1)?.value ?? 0)) this.#previous.delete(key);
    // Most counters of a large vhost are zero, and need no track until they move.
    return value === 0 ? { rate: 0, stillFor: Number.POSITIVE_INFINITY } : this.level(key, value);
  }

  /** What the last state did not have was zero then. */
  #newTrack(): Track {
    const time = this.#previousTime;
    return { readings: time === undefined ? [] : [{ time, value: 0 }], changedAt: this.#time };
  }

  level(key: string, value: number): Trend {
    const time = this.#time;
    const track = this.#previous.get(key) ?? this.#newTrack();
    const { readings } = track;
    if (readings.at(-1)?.value !== value) track.changedAt = time;
    readings.splice(
      0,
      readings.findLastIndex((reading) => reading.time <= time - WINDOW),
    );
    const [first] = readings;
    readings.push({ time, value });
    this.#tracks.set(key, track);
    const rate = first && (1000 * (value - first.value)) / Math.max(time - first.time, 1000);
    return { rate, stillFor: time - track.changedAt };
  }
}
