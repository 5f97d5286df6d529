// Runs steps on one broker, and writes down what its clients see.
import { randomUUID } from 'node:crypto';
import { inspect } from 'node:util';
import { Client } from './client.js';
import { OPERATIONS } from './operations.js';
import { StompClient } from './stomp-client.js';

const STEP_LIMIT_MS = 15_000;

export const show = (value) => inspect(value, { depth: null, breakLength: Infinity, compact: true, sorted: true });

/** Masks what rightly differs between two runs. */
const mask = (line) =>
  line.replace(/amq\.gen-[\w-]{22}/g, 'amq.gen-…').replace(/'timestamp', value: \d+/g, "'timestamp'");

/** Gives the lines observed at each step, in a vhost that `start` makes for the purpose. */
export async function play(start, profile, steps) {
  const target = await start(`diff-${randomUUID().slice(0, 8)}`);
  const clients = Array.from(
    { length: profile.clients },
    () => new (profile.stomp ? StompClient : Client)(target, profile),
  );
  try {
    for (const client of clients) await client.ready();
    const trace = [];
    for (const step of steps) trace.push(await inTime(observe(step, clients, profile), step));
    return trace;
  } finally {
    await inTime(Promise.allSettled(clients.map((client) => client.close())), 'closing');
    await target.stop();
  }
}

function inTime(work, what) {
  let timer;
  const limit = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Error(`No end in sight for ${show(what)}`)), STEP_LIMIT_MS);
  });
  return Promise.race([work, limit]).finally(() => clearTimeout(timer));
}

async function observe(step, clients, profile) {
  const result = await perform(step, clients[step.client]);
  const queues = await quiesce(clients, profile);
  const events = clients.flatMap((client, index) =>
    client.events.splice(0).map((event) => `client ${index}: ${typeof event === 'string' ? event : show(event)}`),
  );
  const lines = [`gives ${show(result)}`, ...events, ...queues].map(mask);
  return profile.counts ? lines : lines.map((line) => line.replace(/Count: \d+/g, 'Count: …'));
}

async function perform({ name, args }, client) {
  const { run = ({ channel }, ...rest) => channel[name](...rest) } = OPERATIONS[name];
  try {
    return await run(client, ...args);
  } catch (error) {
    // A refusal is among the events; any other error is the tester's own.
    if (client.events.length === 0) throw error;
    return 'refused';
  }
}

/** Asks every channel and queue in turn until a whole round brings nothing new, and gives the queues' counts. */
async function quiesce(clients, { pause, counts }) {
  for (let previous; ; ) {
    await Promise.all(clients.map((client) => client.ready()));
    const queues = await census(clients);
    const state = show([counts && queues, clients.map((client) => client.events.length)]);
    if (state === previous) return queues;
    previous = state;
    if (pause > 0) await clients[0].target.pass(pause);
  }
}

// By name, since a profile may hide the counts.
const queueOf = (line) => line.slice(line.indexOf('queue:'));

async function census(clients) {
  const lines = new Set();
  for (const client of clients) {
    for (const queue of client.queues) {
      const counts = await client.inspect(queue);
      if (counts) lines.add(show(counts));
      else client.queues.delete(queue);
    }
  }
  return [...lines].map(mask).sort((one, other) => queueOf(one).localeCompare(queueOf(other)));
}
