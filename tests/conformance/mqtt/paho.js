import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { pythonWith } from '../../support/python.js';
import { test, VERSIONS } from './fixtures.js';

const here = (file) => join(import.meta.dirname, file);
const CASES = VERSIONS.flatMap((level) => ['tcp', 'websockets'].map((transport) => [level, transport]));

test.for(CASES)("Paho's Python client at level %i over %s", async ([level, transport], { target, signal }) => {
  const port = transport === 'tcp' ? target.mqttPort : target.webMqttPort;
  const args = [here('with_paho.py'), port, transport, level, `${target.vhost}:guest`].map(String);
  const { stdout } = await promisify(execFile)(pythonWith(here('requirements.txt')), args, { signal });
  const labels = [
    ['b', '1'],
    ['a', '2'],
    ['b', '3'],
  ];
  expect(JSON.parse(stdout)).toEqual({
    granted: [1, 1, 0],
    retained: ['unit', '°C', 0, true],
    acknowledged: 0,
    resumed: true,
    kept: ['heat/attic', '31', 1, false, ...(level === 5 ? labels : [])],
    will: ['status/sensor', 'lost', 1, false],
  });
});
