// Why a message takes a binding or does not, from the broker's typed reasons. Text between backticks is shown as code.
import type { HeaderMiss, Why } from 'leveret';
import { code, type Phrases, say, type ValueType, valueTypeOf } from './phrases.ts';

export const valueTypes: Record<ValueType, string> = {
  text: 'text',
  integer: 'a whole number',
  fraction: 'a number with a fraction',
  flag: 'true or false',
  time: 'a time',
  list: 'a list',
  table: 'an object',
  nothing: 'null',
};

const NUMBERS = ['no', 'one', 'two', 'three', 'four', 'five'];
const words = (count: number): string => `${NUMBERS[count] ?? count} ${count === 1 ? 'word' : 'words'}`;

const misses: Phrases<HeaderMiss> = {
  Missing: ({ header }) => `${code(header)} is missing`,
  OtherType: ({ header, given, wanted }) =>
    `${code(header)} is ${valueTypes[valueTypeOf(given)]} in the message, and ${valueTypes[valueTypeOf(wanted)]} in the binding`,
  OtherValue: ({ header, given, wanted }) => `${code(header)} is ${code(given)}, not ${code(wanted)}`,
};

const list = (unmet: HeaderMiss[]): string => unmet.map((miss) => say(misses, miss)).join(', and ');

export const why: Phrases<Why> = {
  Fanout: () => 'a fanout exchange sends to every binding',
  SameKey: ({ bound }) => `the key is ${code(bound)}`,
  OtherKey: ({ bound, key }) => `it wants the key ${code(bound)}, not ${code(key)}`,
  WildcardInDirect: ({ bound, key }) => `${code(bound)} is not ${code(key)}: a direct exchange has no wildcards`,
  PatternMatches: ({ pattern }) => `${code(pattern)} matches the key`,
  OtherWord: ({ pattern, position, wanted, given }) =>
    `${code(pattern)} wants ${code(wanted)} as word ${position}; this key has ${code(given)}`,
  OtherWordCount: ({ pattern, after, takes, orMore, has }) =>
    `${code(pattern)} takes ${orMore ? 'at least ' : ''}${words(takes)}${after ? ` after ${code(after)}` : ''}; this key has ${words(has)}`,
  WordsNotFound: ({ pattern, words: wanted, atEnd, key }) =>
    `${code(pattern)} wants ${wanted.map(code).join(', then ')} ${atEnd ? 'to end' : 'in'} the key; this key is ${code(key)}`,
  HeadersMatch: () => 'the headers match',
  NoHeaderCounts: () => 'it needs any one of its headers, and names none that counts',
  NeedsAnyHeader: ({ unmet }) => `it needs any one of its headers, but ${list(unmet)}`,
  NeedsAllHeaders: ({ unmet }) => `it needs all of its headers, but ${list(unmet)}`,
  Chance: () => 'one binding is picked at random for each message',
  HashesHere: () => 'the message hashes to this binding',
  HashesElsewhere: () => 'the message hashes to another binding',
  Delayed: ({ delay }) => `it waits ${delay} ms for its \`x-delay\``,
  QueueNamedByKey: () => 'the default exchange sends to the queue that the key names',
  NoQueueNamed: ({ key }) => `no queue is named ${code(key)}`,
  Alternate: () => 'no binding matched, and this is the alternate exchange',
  AlternateMissing: ({ alternate }) => `its alternate exchange, ${code(alternate)}, does not exist`,
  NoBindings: () => 'it has no bindings',
};
