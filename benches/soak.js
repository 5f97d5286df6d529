// Every protocol at once, with connection churn, slow consumers, expiry, storage and restarts. It fails if a message that
// was confirmed is lost, or if memory grows.
import assert from 'node:assert/strict';
import { readdirSync, statSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import { report } from './support/report.js';
import { inAnotherProcess, inThisProcess, KEYS, TTL } from './support/soak/brokers.js';
import { ofAmqp, ofClass, ofMqtt, ofStomp, ofWebMqtt, ofWebStomp } from './support/soak/clients.js';

/** The restarts in each period of the run. A restart would hide a leak in the broker, so they come late. */
const RESTARTS = [0, 0, 0, 0, 4, 4];
/** The MB by which the memory in use may pass that of the first period. Reading the log at a restart takes some. */
const MAX_GROWTH = { steady: 20, restarted: 80 };
const BURST = 200;
/** Publishers wait while this many are outstanding, so that a backlog is not taken for a leak. */
const MAX_BACKLOG = 5000;
const NOTHING = { ready: 0, unacked: 0, memoryUsed: 0, connections: 0 };

class Soak {
  confirmed = 0;
  connections = 0;
  restarts = 0;
  /** The messages that no consumer has acked, but for those whose publisher gave up on a confirm. */
  outstanding = new Set();
  #lastId = 0;
  #open;
  /** A promise of the broker, which is replaced as soon as a restart begins. */
  broker;

  constructor(open) {
    this.#open = open;
    this.broker = open();
  }

  async restart() {
    this.restarts++;
    this.broker = this.broker.then(({ stop }) => stop()).then(this.#open);
    await this.broker;
  }

  /** Connects, uses the client, and leaves. Only a restart may make that fail. */
  async visit(connect, use) {
    const { broker } = this;
    try {
      const client = await connect(await broker);
      const lost = client.closed.then(() => assert.fail(`the broker ended a connection ${connect.name}`));
      await Promise.race([use(client), lost]);
      // Every other one leaves without a word.
      await Promise.race([++this.connections % 2 ? client.close() : client.cut(), client.closed]);
    } catch (error) {
      if (broker === this.broker) throw error;
    }
  }

  async publish(connect) {
    const unconfirmed = new Set();
    const send = async (client) => {
      const id = ++this.#lastId;
      for (const set of [this.outstanding, unconfirmed]) set.add(id);
      await client.send(KEYS[id % KEYS.length], String(id).padEnd(100 + ((id * 37) % 2000)));
      unconfirmed.delete(id);
      this.confirmed++;
    };
    await this.visit(connect, (client) => Promise.all(Array.from({ length: BURST }, () => send(client))));
    for (const id of unconfirmed) this.outstanding.delete(id);
  }

  /** Takes its time, rejects some, and leaves with others unacked. */
  consumeSlowly(connect, queues) {
    return this.visit(connect, async (client) => {
      let isLeaving = false;
      const work = async (body) => {
        await sleep(2);
        if (!isLeaving) return Number(body) % 7 !== 0 && this.#take(body);
      };
      for (const queue of queues) await client.consume(queue, work);
      await sleep(100);
      isLeaving = true;
    });
  }

  consumeDeadLetters() {
    return this.visit(ofAmqp, async (client) => {
      await client.consume('dead', (body) => this.#take(body), 1000);
      await sleep(TTL);
    });
  }

  #take(body) {
    this.outstanding.delete(Number(body));
    return true;
  }
}

/** A function that gives each of `items` in turn. */
function inTurn(items) {
  let turn = 0;
  return () => items[turn++ % items.length];
}

function sizeOf(directory) {
  const logs = readdirSync(directory).filter((name) => name.endsWith('.log'));
  return logs.reduce((sum, name) => sum + (statSync(join(directory, name), { throwIfNoEntry: false })?.size ?? 0), 0);
}

async function run(title, start, ownClients, seconds) {
  const directory = await mkdtemp(join(tmpdir(), 'leveret-soak-'));
  const soak = new Soak(() => start(directory));
  const status = async () => (await soak.broker).status();
  const ofQueues = [...ownClients, ofAmqp, ofStomp, ofWebStomp];
  const publisher = inTurn([...ofQueues, ofMqtt, ofWebMqtt]);
  const [worker, device] = [inTurn(ofQueues), inTurn([ofMqtt, ofWebMqtt])];
  const publish = () => (soak.outstanding.size < MAX_BACKLOG ? soak.publish(publisher()) : sleep(10));
  const work = () => soak.consumeSlowly(worker(), ['classic', 'quorum']);
  const resumeSession = () => soak.consumeSlowly((broker) => device()(broker, 'device'), ['device']);
  await resumeSession();

  let isOn = true;
  const roles = [publish, publish, work, work, resumeSession, () => soak.consumeDeadLetters()];
  const clients = roles.map(async (role) => {
    while (isOn) await role();
  });
  const rows = [];
  const period = seconds / RESTARTS.length;
  for (const count of RESTARTS) {
    for (let part = 0; part <= count; part++) {
      if (part > 0) await soak.restart();
      await sleep((period * 1000) / (count + 1));
    }
    const { confirmed, connections, restarts } = soak;
    const { live, rss } = await status();
    const sizes = { 'in use, MB': live / 1e6, 'resident, MB': rss / 1e6, 'disk, MB': sizeOf(directory) / 1e6 };
    rows.push({ seconds: (rows.length + 1) * period, confirmed, connections, restarts, ...sizes });
  }
  isOn = false;
  await Promise.all(clients);
  for (let left = 100; left > 0 && !isDeepStrictEqual((await status()).held, NOTHING); left--) {
    await soak.consumeDeadLetters();
  }

  report(`Soak: ${title}`, rows);
  assert.deepEqual((await status()).held, NOTHING);
  assert.deepEqual([...soak.outstanding], [], 'confirmed messages were lost');
  for (const row of rows) {
    const growth = row['in use, MB'] - rows[0]['in use, MB'];
    assert.ok(growth < MAX_GROWTH[row.restarts ? 'restarted' : 'steady'], `memory has grown by ${growth} MB`);
  }
  await (await soak.broker).stop();
  await rm(directory, { recursive: true });
}

export default async function () {
  const { seconds } = parseArgs({ options: { seconds: { type: 'string', default: '60' } } }).values;
  await run("a broker in its clients' process, which is closed and opened again", inThisProcess, [ofClass], seconds);
  await run('a broker in a process of its own, which is killed and started again', inAnotherProcess, [], seconds);
}
