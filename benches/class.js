// The Broker class beside the JavaScript brokers that people test with.
import { floorOf, loads, SERVICES } from './support/loads.js';
import { bestOfTurns, chosen, isolated } from './support/measure.js';
import { peers } from './support/peers.js';
import { ratio, report } from './support/report.js';
import { nanosEach } from './support/rounds.js';

export async function measure(load, name) {
  // smqp has no headers exchange.
  if (name === 'smqp' && load.startsWith('headers')) return undefined;
  return nanosEach(await loads[load](await peers[name]()));
}

export function floor(load) {
  const batch = floorOf(load);
  return batch && nanosEach(batch);
}

export default async function () {
  const rows = [];
  for (const load of chosen(Object.keys(loads))) {
    const [floor, ours, smqp, mock] = await bestOfTurns([
      () => isolated(import.meta.url, 'floor', load),
      ...Object.keys(peers).map((name) => () => isolated(import.meta.url, 'measure', load, name)),
    ]);
    rows.push({
      load,
      floor,
      Leveret: ours,
      smqp,
      'mock-amqplib': mock,
      'vs smqp': ratio(smqp, ours),
      'vs mock-amqplib': ratio(mock, ours),
    });
  }
  report('The class: nanoseconds of CPU for each publish, delivered, read and acked', rows);

  const services = rows.filter(({ load }) => load in SERVICES);
  if (services.length === 0) return;
  const mean = (peer) => services.reduce((all, row) => all * row[peer], 1) ** (1 / services.length);
  report("The geometric mean of the services' loads", [
    {
      'vs smqp': ratio(mean('smqp'), mean('Leveret')),
      'vs mock-amqplib': ratio(mean('mock-amqplib'), mean('Leveret')),
      'the floor vs mock-amqplib': ratio(mean('mock-amqplib'), mean('floor')),
    },
  ]);
}
