import type { Inspection, Totals } from 'leveret';
import type { TracedEvent } from '../../sources/source.ts';
import { Refused } from './http.ts';
import { Meter } from './meter.ts';
import { repeat } from './repeat.svelte.ts';
import { type Rows, rowsOf } from './rows.ts';
import { session } from './session.svelte.ts';

export type Pulse = Pick<Totals, 'now' | 'alarm' | 'memoryUsed' | 'memoryLimit'>;

export interface Trace {
  every: number;
  events: TracedEvent[];
}

type Line =
  | { type: 'state'; inspection: Inspection; connectionNames: Record<number, string> }
  | { type: 'pulse'; totals: Pulse }
  | ({ type: 'trace' } & Trace);

/** The broker writes something each second, so a stream that is silent for this long has stalled. */
const MAX_SILENCE = 5000;
const RETRY_AFTER = 1000;

async function* linesOf({ body }: Response, onChunk: () => void): AsyncGenerator<Line> {
  const reader = (body as NonNullable<typeof body>).pipeThrough(new TextDecoderStream()).getReader();
  let start = '';
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    onChunk();
    const lines = chunk.value.split('\n');
    lines[0] = start + lines[0];
    start = lines.pop() as string;
    for (const line of lines) yield JSON.parse(line);
  }
}

/** One vhost as the broker last described it. It reconnects by itself, and never changes to another vhost. */
export class Watch {
  readonly vhost: string;
  /** They stay while the broker cannot be reached, and go if it refuses. */
  rows = $state.raw<Rows>();
  pulse = $state.raw<Pulse>();
  refusal = $state.raw<Refused>();
  isLost = $state(false);
  /** The broker is traced only while this is set. */
  onTrace = $state.raw<(trace: Trace) => void>();
  readonly #meter = new Meter();

  constructor(vhost: string) {
    this.vhost = vhost;
    $effect(() => {
      const trace = this.onTrace !== undefined;
      return repeat((stop) => this.#follow(trace, stop));
    });
  }

  /** Reads one stream to its end, and resolves with how long to wait before the next. */
  async #follow(trace: boolean, stop: AbortSignal): Promise<number> {
    const silence = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const onChunk = (): void => {
      clearTimeout(timer);
      timer = setTimeout(() => silence.abort(), MAX_SILENCE);
    };
    try {
      onChunk();
      const signal = AbortSignal.any([stop, silence.signal]);
      const response = await session.request(['live', this.vhost], { query: { trace, pulse: true }, signal });
      let isAnswered = false;
      for await (const line of linesOf(response, onChunk)) {
        this.#read(line);
        isAnswered = true;
      }
      // The broker ends a stream when it stops, or the user loses access. The next request tells which.
      if (isAnswered) return 0;
      this.isLost = true;
    } catch (error) {
      if (stop.aborted) return 0;
      const isRefused = error instanceof Refused && error.status < 500;
      this.isLost = !isRefused;
      if (isRefused) [this.rows, this.pulse, this.refusal] = [undefined, undefined, error];
    } finally {
      clearTimeout(timer);
    }
    return RETRY_AFTER;
  }

  #read(line: Line): void {
    [this.isLost, this.refusal] = [false, undefined];
    if (line.type === 'trace') this.onTrace?.(line);
    else if (line.type === 'pulse') this.pulse = line.totals;
    else [this.rows, this.pulse] = [rowsOf(line.inspection, line.connectionNames, this.#meter), line.inspection.totals];
  }
}
