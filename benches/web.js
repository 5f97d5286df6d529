// What a page's own clients get from a broker in the page, and over WebSocket from Leveret and from RabbitMQ.
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { launchBrowser } from '../scripts/browser.js';
import { portsOf } from '../scripts/rabbitmq.js';
import { report } from './support/report.js';
import { leveretServer, rabbitmqServer, using } from './support/servers.js';

const CLIENTS = { stomp: 'stompjs', mqtt: 'MQTT.js', amqp: '@cloudamqp/amqp-client' };
const IN_PAGE = { stomp: 'ws://page:15674/ws', mqtt: 'ws://page:15675/ws', amqp: 'ws://page:15670' };

const ENTRY = `
  import { Broker } from 'leveret';
  import { intercept } from 'leveret/web';
  import { rateOf } from './support/web-clients.js';
  intercept(new Broker(), { urls: [/\\/\\/page:/] });
  globalThis.rateOf = rateOf;`;

async function measurePage(ours, theirs) {
  const resolveDir = fileURLToPath(new URL('.', import.meta.url));
  const [script] = buildSync({ stdin: { contents: ENTRY, resolveDir }, bundle: true, write: false }).outputFiles;
  // Only for an origin that the listeners admit.
  const site = createServer((_request, response) => response.end()).listen(0, '127.0.0.1');
  const browser = await launchBrowser();
  try {
    const page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${site.address().port}`);
    await page.addScriptTag({ content: script.text });
    const rows = [];
    for (const [protocol, client] of Object.entries(CLIENTS)) {
      for (const window of [500, 1]) {
        const rate = (urls) =>
          urls[protocol] && page.evaluate((args) => globalThis.rateOf(...args), [protocol, urls[protocol], window]);
        const rates = { 'in the page': await rate(IN_PAGE), Leveret: await rate(ours), RabbitMQ: await rate(theirs) };
        rows.push({ client, 'at once': window, ...rates });
      }
    }
    report('Clients in Chromium: messages of 100 B a second, each published, received and acked', rows);
  } finally {
    await browser.close();
    site.close();
  }
}

export default function () {
  const startLeveret = () => leveretServer(...Object.keys(CLIENTS).flatMap((name) => [`--web-${name}-port`, '0']));
  return using(startLeveret, (leveret) =>
    using(rabbitmqServer, async (rabbitmq) => {
      const { hostname, port } = new URL(rabbitmq.url);
      const { webStompPort, webMqttPort } = portsOf(Number(port));
      const theirs = { stomp: `ws://${hostname}:${webStompPort}/ws`, mqtt: `ws://${hostname}:${webMqttPort}/ws` };
      const [amqp, stomp, mqtt] = leveret.otherUrls;
      const ours = { amqp, stomp, mqtt };
      await measurePage(ours, theirs);
    }),
  );
}
