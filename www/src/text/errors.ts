import { BrokerError, type Reason } from 'leveret';
import { type Flaw, Mistake } from '../design/mistake.ts';
import { t } from './language.ts';
import { say } from './phrases.ts';

/** An error that has a sentence of its own, in the language of the moment. Its `message` is what its source said. */
export class TranslatedError extends Error {
  readonly words: () => string;

  constructor(words: () => string, reply = '') {
    super(reply);
    this.words = words;
  }
}

function describeFlaw(flaw: Flaw, isBeside: boolean): string {
  const words = t().flaws;
  switch (flaw.kind) {
    case 'invalid': {
      const { path, owner, expected } = flaw;
      const key = path.findLast((step) => typeof step === 'string');
      const text = words.expected(expected, key ?? '');
      // A field that is a table has more than one thing that could be wrong.
      const isInTable = path.includes('properties') && expected.type !== 'known';
      if (key === undefined || (isBeside && !isInTable)) return text;
      const index = path.find((step) => typeof step === 'number');
      const entry = isBeside || index === undefined ? undefined : words.entry(String(path[0]), owner, index + 1);
      return words.at(entry, key, text);
    }
    case 'name-taken':
      return words.nameTaken(flaw.name);
    case 'not-in-design':
      return words.notInDesign(flaw.name);
    case 'too-large':
      return words.tooLarge(flaw.megabytes);
    case 'not-json':
      return words.notJson(flaw.line);
    default:
      return words[flaw.kind];
  }
}

export function describeReason(reason: Reason | undefined): string {
  if (reason?.kind !== 'InEntry') return (reason && say(t().refusals, reason)) ?? t().errors.refused;
  const { section, index, refusal } = reason;
  return t().flaws.within(t().flaws.entry(section, undefined, index + 1), describeReason(refusal));
}

/** A sentence in the page's language and, if the error is not the page's own, what its source said. */
export function describeError(error: unknown, isBeside = false): { text: string; reply?: string } {
  if (error instanceof Mistake) return { text: describeFlaw(error.flaw, isBeside) };
  const reply = error instanceof Error ? error.message : String(error);
  if (error instanceof TranslatedError) return { text: error.words(), reply };
  if (error instanceof BrokerError) return { text: describeReason(error.reason), reply };
  return { text: t().errors.unknown, reply };
}
