// The Broker class beside the JavaScript brokers that people test with.
import { loads } from './support/loads.js';
import { chosen, isolated } from './support/measure.js';
import { peers } from './support/peers.js';
import { ratio, report } from './support/report.js';
import { nanosEach } from './support/rounds.js';

export async function measure(load, name) {
  // smqp has no headers exchange.
  if (name === 'smqp' && load.startsWith('headers')) return undefined;
  return nanosEach(await loads[load](await peers[name]()));
}

/** The least that taking a copy and handing one out can cost. */
export function twoCopies(size) {
  const body = new Uint8Array(size).fill(1);
  const copy = () => new Uint8Array(new Uint8Array(body))[size - 1];
  return nanosEach(() => Array.from({ length: 20 }, copy).reduce((copies, last) => copies + last));
}

export default function () {
  const rows = chosen(Object.keys(loads)).map((load) => {
    const [ours, smqp, mock] = Object.keys(peers).map((name) => isolated(import.meta.url, 'measure', load, name));
    return {
      load,
      Leveret: ours,
      smqp,
      'mock-amqplib': mock,
      'vs smqp': ratio(smqp, ours),
      'vs mock-amqplib': ratio(mock, ours),
    };
  });
  report('The class: nanoseconds of CPU for each publish, delivered, read and acked', rows);
  const floor = (size) => ({ bytes: size, nanoseconds: isolated(import.meta.url, 'twoCopies', size) });
  report('Two plain copies of a large body', [floor(64 << 10), floor(1 << 20)]);
}
