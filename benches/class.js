// The Broker class beside the JavaScript brokers that people test with.
import { copiesAlone } from './support/floor.js';
import { loads } from './support/loads.js';
import { chosen, isolated } from './support/measure.js';
import { peers } from './support/peers.js';
import { ratio, report } from './support/report.js';
import { nanosEach } from './support/rounds.js';

const SIZES = [16, 100, 1 << 10, 64 << 10, 1 << 20];

export async function measure(load, name) {
  // smqp has no headers exchange.
  if (name === 'smqp' && load.startsWith('headers')) return undefined;
  return nanosEach(await loads[load](await peers[name]()));
}

export const floor = (size) => nanosEach(copiesAlone(size));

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
  const floors = SIZES.map((bytes) => ({ bytes, nanoseconds: isolated(import.meta.url, 'floor', bytes) }));
  report('The floor: two copies of a body, and no broker', floors);
}
