import type { wasm_bindgen } from '../generated/core.js';
import type { JsonObject } from './types/inspection.ts';

/** Why a message did, or did not, take one way out of an exchange: a `kind`, and the words and values concerned. */
export type Why = wasm_bindgen.Why;
/** How one header falls short of what a binding asks. */
export type HeaderMiss = wasm_bindgen.HeaderMiss;

/** One way out of an exchange that the message reached, and whether it took it. */
export interface Step {
  exchange: string;
  /** `'none'` is for an exchange with no bindings. */
  via: 'binding' | 'default' | 'alternate' | 'delay' | 'none';
  destination: string | null;
  destinationType: 'queue' | 'exchange' | null;
  bindingKey: string | null;
  arguments: JsonObject | null;
  matched: boolean;
  /** `why`, in English. */
  reason: string;
  why: Why;
}

/** Where a message would go, and why. It reads well as a string. */
export class Explanation {
  readonly queues: string[];
  readonly steps: Step[];
  readonly #subject: string;

  /** @internal */
  constructor(exchange: string, routingKey: string, { queues, steps }: Pick<Explanation, 'queues' | 'steps'>) {
    this.queues = queues;
    this.steps = steps;
    this.#subject = `Key '${routingKey}' on ${exchangeName(exchange)}`;
  }

  toString(): string {
    const reached = this.queues.map((queue) => `'${queue}'`).join(', ');
    const lines = [
      `${this.#subject} reaches ${reached ? `queue${this.queues.length > 1 ? 's' : ''} ${reached}` : 'no queue'}.`,
    ];
    for (const [index, { exchange, matched, destination, destinationType, reason }] of this.steps.entries()) {
      if (exchange !== this.steps[index - 1]?.exchange) lines.push(`  ${exchangeName(exchange)}`);
      lines.push(
        `    ${matched ? '✓' : '✗'} ${destination === null ? '' : `${destinationType} '${destination}': `}${reason}`,
      );
    }
    return lines.join('\n');
  }
}

function exchangeName(name: string): string {
  return name === '' ? 'the default exchange' : `exchange '${name}'`;
}
