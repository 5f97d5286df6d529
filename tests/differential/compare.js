// Finds, confirms, shrinks and prints a difference between a reference broker and a subject.
import { isDeepStrictEqual } from 'node:util';
import { play, show } from './play.js';

const REPLAYS = 4;
const CAREFUL_PAUSE_MS = 25;

const crashed = (lines) => lines.some((line) => line.includes('INTERNAL_ERROR'));
const playBoth = (brokers, profile, steps) => Promise.all(brokers.map((start) => play(start, profile, steps)));

/** The first step at which the brokers part, as `{ steps, expected, actual }` with the steps cut there. */
export async function findDifference(brokers, profile, steps) {
  const [reference, subject] = await playBoth(brokers, profile, steps);
  for (const [index, expected] of reference.entries()) {
    // RabbitMQ's own crashes are not behaviour to match.
    if (crashed(expected)) return undefined;
    const actual = subject[index];
    if (!isDeepStrictEqual(expected, actual)) return { steps: steps.slice(0, index + 1), expected, actual };
  }
}

/** Whether the very same difference shows in every unhurried replay, which a race inside a broker would not. */
export async function recurs(brokers, profile, difference) {
  const careful = { ...profile, pause: profile.pause + CAREFUL_PAUSE_MS };
  for (let replay = 0; replay < REPLAYS; replay++) {
    if (!isDeepStrictEqual(await findDifference(brokers, careful, difference.steps), difference)) return false;
  }
  return true;
}

/** Drops runs of steps, then single options, for as long as `find(steps)` still gives a difference. */
export async function shrink(difference, find) {
  let smallest = difference;
  const keeps = async (steps) => {
    const found = await find(steps);
    smallest = found ?? smallest;
    return Boolean(found);
  };
  for (let size = 2 ** Math.floor(Math.log2(smallest.steps.length)); size >= 1; size /= 2) {
    for (let at = 0; at + size < smallest.steps.length; ) {
      if (!(await keeps(smallest.steps.toSpliced(at, size)))) at += size;
    }
  }
  for (let at = 0; at < smallest.steps.length; at++) {
    for (const path of optionPaths(smallest.steps[at].args)) {
      const step = smallest.steps[at];
      if (step) await keeps(smallest.steps.with(at, { ...step, args: without(step.args, path) }));
    }
  }
  return smallest;
}

/** Keys that the tester itself relies on. */
const REQUIRED = ['nth', 'orGetFrom', 'consumerTag', 'pattern', 'priority', 'applyTo', '!', 'value'];

function optionPaths(value, path = []) {
  if (value === null || typeof value !== 'object')
    return path.length > 1 && !REQUIRED.includes(path.at(-1)) ? [path] : [];
  return Object.entries(value).flatMap(([key, inner]) => optionPaths(inner, [...path, key]));
}

function without(args, path) {
  const copy = structuredClone(args);
  delete path.slice(0, -1).reduce((inner, key) => inner[key], copy)[path.at(-1)];
  return copy;
}

export const formatStep = ({ client, name, args }) => `client ${client}: ${name}(${args.map(show).join(', ')})`;

export function formatDifference({ steps, expected, actual }) {
  const side = (lines, others) => lines.map((line) => `  ${others.includes(line) ? ' ' : '!'} ${line}`);
  return [
    ...steps.map((step) => `    ${formatStep(step)}`),
    '  After the last step, on the reference:',
    ...side(expected, actual),
    '  and on the subject:',
    ...side(actual, expected),
  ].join('\n');
}
