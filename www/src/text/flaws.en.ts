// What the page itself refuses. Text between backticks is shown as code.
import type { Expected } from '../design/mistake.ts';

const ENTRIES: Record<string, string> = {
  exchanges: 'exchange',
  queues: 'queue',
  bindings: 'binding',
  policies: 'policy',
  producers: 'producer',
  consumers: 'consumer',
  vhosts: 'vhost',
  parameters: 'parameter',
  events: 'event',
  faults: 'fault',
};

const figure = (number: number): string => number.toLocaleString('en');

export const flaws = {
  expected(expected: Expected, key: string): string {
    switch (expected.type) {
      case 'number':
        return `Write a ${expected.isWhole ? 'whole ' : ''}number from ${figure(expected.min)} to ${figure(expected.max)}.`;
      case 'choice':
        return `Write one of ${expected.choices.join(', ')}.`;
      case 'short':
        return `Keep it to ${figure(expected.max)} ${expected.unit}.`;
      case 'name':
        return 'A name is needed.';
      case 'text':
        return 'Write text, in quotes.';
      case 'flag':
        return 'Write true or false.';
      case 'table':
        return 'Write a JSON object, such as {"format": "pdf"}.';
      case 'list':
        return 'Write a list.';
      case 'known':
        return `A message has no property \`${key}\`. Put your own in its headers.`;
      case 'valid':
        return 'It is missing, or of the wrong kind.';
    }
  },
  entry: (section: string, name: string | undefined, number: number) =>
    `${ENTRIES[section] ?? 'entry'} ${name === undefined ? number : `\`${name}\``}`,
  at: (entry: string | undefined, key: string, text: string) =>
    `\`${key}\`${entry ? ` of ${entry}` : ''} is wrong. ${text}`,
  within: (entry: string, text: string) => `In ${entry}: ${text}`,
  nameTaken: (name: string) => `The name \`${name}\` is taken.`,
  notInDesign: (name: string) => `\`${name}\` is not part of this design.`,
  tooLarge: (megabytes: number) => `It is over ${megabytes} MB.`,
  notJson: (line: number | undefined) => `It is not valid JSON${line ? `: see line ${line}` : ''}.`,
  'not-utf-8': 'It is in another encoding, such as UTF-16. Please save the file as UTF-8.',
  'no-topology': 'It has no queues, exchanges or bindings, so it is not a definitions file that the page can show.',
  'no-events': 'The history has no events.',
  'cut-link': 'It may have been cut short when it was copied. Ask for it again.',
  'unknown-example': 'There is no such example.',
  storage: 'The browser’s storage is full or turned off. Deleting some of My designs makes room.',
};
