// STOMP on the `leveret` command beside a real RabbitMQ, over loopback, by TCP and by WebSocket.
import assert from 'node:assert/strict';
import { portsOf } from '../scripts/rabbitmq.js';
import { chosen } from './support/measure.js';
import { median, ratio, report } from './support/report.js';
import { leveretServer, rabbitmqServer } from './support/servers.js';
import { BODY_SIZE, Client } from './support/stomp.js';

const ROUNDS = 3;
const ROUND_MS = 1000;
/** How many messages may be on their way. Each broker is given whichever suits it best. */
const WINDOWS = [1000, 8000];

const QUEUE = { from: '/queue/bench', to: '/amq/queue/bench', subscribers: 1, prefetch: Math.max(...WINDOWS) };

const LOADS = {
  'a queue, each message acked': QUEUE,
  'the same, with three headers': { ...QUEUE, headers: ['content-type:text/plain', 'tenant:acme', 'source:cart'] },
  'a topic, 4 subscribers': { from: '/topic/bench.*', to: '/topic/bench.new', subscribers: 4 },
};

/** Sends for a while, with up to `window` messages on their way. Resolves with the deliveries a second. */
function round(sender, receivers, { to, headers = [] }, window) {
  const burst = window / 4;
  const bytes = sender.sends(to, headers, burst);
  const [start, before] = [performance.now(), receivers[0].delivered];
  let sent = before;
  return new Promise((resolve) => {
    const pump = () => {
      const done = Math.min(...receivers.map(({ delivered }) => delivered));
      const elapsed = performance.now() - start;
      for (; sent + burst - done <= window && elapsed < ROUND_MS; sent += burst) sender.socket.write(bytes);
      assert(done <= sent, 'more came than was sent');
      if (done === sent) resolve(((sent - before) * receivers.length * 1000) / elapsed);
    };
    for (const receiver of receivers) receiver.onRead = pump;
    pump();
  });
}

/** The median round, at the better window. */
async function measure(address, load) {
  const { from, subscribers, prefetch } = load;
  const [sender, ...receivers] = await Promise.all(Array.from({ length: 1 + subscribers }, () => Client.open(address)));
  for (const receiver of receivers) await receiver.subscribe(from, prefetch);
  const rates = [];
  for (const window of WINDOWS) {
    const rounds = [];
    while (rounds.length < ROUNDS) rounds.push(await round(sender, receivers, load, window));
    rates.push(median(rounds));
  }
  for (const client of [sender, ...receivers]) await client.close();
  return Math.max(...rates);
}

const portOf = (url) => Number(new URL(url).port);

export default async function () {
  const leveret = await leveretServer('--stomp-port', '0', '--web-stomp-port', '0');
  const rabbitmq = await rabbitmqServer();
  const { stompPort, webStompPort } = portsOf(portOf(rabbitmq.url));
  const [ownPort, ownWebPort] = leveret.otherUrls.map(portOf);
  const transports = { TCP: [ownPort, stompPort], WebSocket: [ownWebPort, webStompPort] };
  try {
    const rows = [];
    for (const transport of chosen(Object.keys(transports))) {
      for (const [name, load] of Object.entries(LOADS)) {
        const rates = [];
        for (const port of transports[transport]) rates.push(await measure({ port, isWeb: transport !== 'TCP' }, load));
        rows.push({ load: name, over: transport, Leveret: rates[0], RabbitMQ: rates[1], ratio: ratio(...rates) });
      }
    }
    report(`STOMP: deliveries a second, of ${BODY_SIZE} B`, rows);
  } finally {
    await Promise.all([leveret.stop(), rabbitmq.stop()]);
  }
}
