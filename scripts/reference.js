// The tests that need a real RabbitMQ: the one that RABBITMQ_URL names, or else each release in turn.
import { ALL_DENIED } from '../tests/conformance/targets.js';
import { RELEASES, startRabbitMQ } from './rabbitmq.js';
import { run, runTool, say } from './shell.js';

const DEFAULT_RELEASE = '4.2';

const vitest = (project, variables, ...filters) =>
  runTool('vitest', ['run', '--project', project, ...filters], { env: { ...process.env, ...variables } });

function compare(RABBITMQ_URL, name) {
  say(`checking that ${name} passes the conformance suite`);
  vitest('conformance', { RABBITMQ_URL });

  say(`playing random operations on ${name} and on Leveret`);
  const options = ['--profile', 'all', '--seed', '1', '--runs', '2'];
  run(process.execPath, ['tests/differential/run.js', ...options], { env: { ...process.env, RABBITMQ_URL } });
}

function testBeside(RABBITMQ_URL) {
  say('testing Leveret beside RabbitMQ');
  vitest('reference', { RABBITMQ_URL });
}

async function withRabbitMQ(options, use) {
  const rabbitmq = await startRabbitMQ(options);
  try {
    use(rabbitmq.url);
  } finally {
    await rabbitmq.stop();
  }
}

if (process.env.RABBITMQ_URL) {
  compare(process.env.RABBITMQ_URL, 'RabbitMQ');
  testBeside(process.env.RABBITMQ_URL);
} else {
  for (const release of ['3.13', '4.3']) {
    say(`checking that Leveret passes the whole conformance suite as ${release}`);
    vitest('conformance', { LEVERET_RABBITMQ: release });
  }
  for (const release of RELEASES) {
    await withRabbitMQ({ release }, (url) => {
      compare(url, `RabbitMQ ${release}`);
      if (release === DEFAULT_RELEASE) testBeside(url);
    });
    await withRabbitMQ({ release, permitDeprecated: ALL_DENIED }, (RABBITMQ_URL) => {
      say(`checking RabbitMQ ${release} with its deprecated features denied`);
      vitest('conformance', { RABBITMQ_URL, RABBITMQ_DENIES_ALL: 'true' }, 'deprecated');
    });
  }
}
