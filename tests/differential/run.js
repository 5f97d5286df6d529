// Plays random operations on RabbitMQ and on Leveret, and prints each difference in its shortest form.
import { parseArgs } from 'node:util';
import { RELEASE } from '../conformance/release.js';
import { startLeveret, startRabbitMQ } from '../conformance/targets.js';
import { findDifference, formatDifference, formatStep, recurs, shrink } from './compare.js';
import { generateSteps } from './operations.js';
import { play } from './play.js';
import { PROFILES } from './profiles.js';

const USAGE = `Usage: RABBITMQ_URL=amqp://127.0.0.1:5673 node tests/differential/run.js [options]

Leveret behaves as the release that it finds at that address.

  --seed N        the first seed; each run takes the next (default 1)
  --runs N        runs per profile (default 20)
  --steps N       random operations per run (default 100)
  --profile NAME  a comma-separated list, or all (default core): ${Object.keys(PROFILES).join(', ')}
  --subject NAME  leveret (default), or rabbitmq to check the tester itself
  --no-shrink     print differences as they were found
  --trace         only print what RabbitMQ does at each step`;

const { values: options } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    runs: { type: 'string', default: '20' },
    steps: { type: 'string', default: '100' },
    profile: { type: 'string', default: 'core' },
    subject: { type: 'string', default: 'leveret' },
    'no-shrink': { type: 'boolean' },
    trace: { type: 'boolean' },
    help: { type: 'boolean' },
  },
});

const { RABBITMQ_URL } = process.env;
const rabbitmq = (vhost) => startRabbitMQ(vhost, RABBITMQ_URL);
const leveret = (vhost) => startLeveret(vhost, { rabbitmq: RELEASE });
const subject = { leveret, rabbitmq }[options.subject];
const brokers = [rabbitmq, subject];
const profiles = options.profile === 'all' ? Object.keys(PROFILES) : options.profile.split(',');
const [firstSeed, runs, length] = [options.seed, options.runs, options.steps].map(Number);

const valid =
  RABBITMQ_URL &&
  subject &&
  profiles.every((name) => name in PROFILES) &&
  [firstSeed, runs, length].every(Number.isInteger);
if (options.help || !valid) {
  console.log(USAGE);
  process.exit(options.help ? 0 : 2);
}

async function trace(profile, steps) {
  const observed = await play(rabbitmq, profile, steps);
  for (const [index, step] of steps.entries()) console.log([formatStep(step), ...observed[index]].join('\n    '));
  return 'traced';
}

async function compare(profile, steps, label) {
  const difference = await findDifference(brokers, profile, steps);
  if (!difference) return 'agreed';
  if (!(await recurs(brokers, profile, difference))) {
    console.log(`${label}: a difference at step ${difference.steps.length} did not recur`);
    return 'raced';
  }
  const find = (fewer) => findDifference(brokers, profile, fewer);
  console.log(
    `${label} differs:\n${formatDifference(options['no-shrink'] ? difference : await shrink(difference, find))}\n`,
  );
  process.exitCode = 1;
  return 'differed';
}

for (const name of profiles) {
  const tally = {};
  for (let seed = firstSeed; seed < firstSeed + runs; seed++) {
    const steps = generateSteps(seed, PROFILES[name], length);
    const verdict = await (options.trace ? trace : compare)(PROFILES[name], steps, `--profile ${name} --seed ${seed}`);
    tally[verdict] = (tally[verdict] ?? 0) + 1;
  }
  console.log(
    `${name}: ${Object.entries(tally)
      .map(([verdict, count]) => `${count} ${verdict}`)
      .join(', ')}`,
  );
}
