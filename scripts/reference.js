// The tests that need a real RabbitMQ: the one that RABBITMQ_URL names, or else one started for the run.
import { startRabbitMQ } from './rabbitmq.js';
import { run, runTool, say } from './shell.js';

const rabbitmq = process.env.RABBITMQ_URL ? undefined : await startRabbitMQ();
const env = { ...process.env, RABBITMQ_URL: rabbitmq?.url ?? process.env.RABBITMQ_URL };
try {
  say('checking that RabbitMQ passes the conformance suite');
  runTool('vitest', ['run', '--project', 'conformance'], { env });

  say('testing Leveret beside RabbitMQ');
  runTool('vitest', ['run', '--project', 'reference'], { env });

  say('playing random operations on both');
  run(process.execPath, ['tests/differential/run.js', '--profile', 'all', '--seed', '1', '--runs', '2'], { env });
} finally {
  await rabbitmq?.stop();
}
