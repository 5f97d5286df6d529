import { printable, withoutPasswords } from '../../log/text.ts';
import type { LogEvent, LogLevel } from '../../types/log.ts';
import { complain } from '../output.ts';
import { FloodGate } from './flood.ts';

export const LEVELS = ['debug', 'info', 'warning', 'error', 'none'] as const;

/** If this many bytes wait for whoever reads the log, more would only take memory. */
const MAX_UNREAD = 4 << 20;

export interface LogSettings {
  level: LogLevel | 'none';
  /** Events about connections must reach this level too. */
  connectionLevel: LogLevel | 'none';
  format: 'text' | 'json';
}

/** Writes the log to standard error. */
export class Printer {
  readonly #settings: LogSettings;
  readonly #gate = new FloodGate((event) => this.#print(event));
  /** Until the server is ready, so that a start that fails prints only why. */
  #held: LogEvent[] | undefined = [];

  constructor(settings: LogSettings) {
    this.#settings = settings;
    // Whoever reads the log may go away, and the broker must not go with them.
    process.stderr.on('error', () => {});
  }

  readonly take = (event: LogEvent): void => {
    const { level, connectionLevel } = this.#settings;
    const reaches = (least: LogSettings['level']): boolean => LEVELS.indexOf(event.level) >= LEVELS.indexOf(least);
    if (!reaches(level) || (event.event.startsWith('connection-') && !reaches(connectionLevel))) return;
    if (this.#held) this.#held.push(event);
    else if (level === 'debug') this.#print(event);
    else this.#gate.take(event);
  };

  start(): void {
    for (const event of this.#held ?? []) this.#print(event);
    this.#held = undefined;
  }

  /** Prints the summaries that are due, and leaves no timer. */
  flush(): void {
    this.#gate.endPeriod();
  }

  /** Says why the command ends, whatever the level. */
  fail(reason: string): void {
    if (this.#settings.format === 'text') complain(reason);
    else this.#print({ time: Date.now(), level: 'error', event: 'exit', message: withoutPasswords(reason) });
  }

  #print({ time, level, event, message, ...details }: LogEvent): void {
    if (process.stderr.writableLength > MAX_UNREAD) return;
    const when = new Date(time).toISOString();
    const isJson = this.#settings.format === 'json';
    console.error(
      isJson
        ? printable(JSON.stringify({ time: when, level, event, message, ...details }))
        : `${when} [${level}] ${message}`,
    );
  }
}
