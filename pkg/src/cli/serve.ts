import { version } from '../../../package.json';
import { Broker } from '../broker.ts';
import { engineOf } from '../engine/engine-of.ts';
import { INTERNAL_ERROR } from '../errors.ts';
import type { Service } from '../net/services.ts';
import { listen } from '../node/listen.ts';
import { releaseOf } from '../release.ts';
import type { RemoteShovel } from '../shovel/defined.ts';
import type { BrokerOptions } from '../types/options.ts';
import type { Conf } from './config/conf.ts';
import { readSettings, type Settings } from './config/settings.ts';
import { loadTls } from './config/tls.ts';
import { readDefinitions } from './definitions.ts';
import type { Flags } from './flags.ts';
import { Printer } from './log/printer.ts';
import { counted, messageOf } from './output.ts';
import { seed } from './seed.ts';
import { nextStop } from './signals.ts';

/** In the order that they are printed in. */
const LABELS: Record<Service, string> = {
  amqp: 'AMQP',
  http: 'Web',
  stomp: 'STOMP',
  mqtt: 'MQTT',
  webAmqp: 'Web AMQP',
  webStomp: 'Web STOMP',
  webMqtt: 'Web MQTT',
};

/**
 * Runs a broker until a signal comes, and resolves with `true` once its clients are told and its storage is synced. It
 * resolves with `false` as soon as the broker cannot go on, since only a restart helps then.
 */
export async function serve(conf: Conf, flags: Flags): Promise<boolean> {
  const settings = readSettings(conf, flags);
  const printer = new Printer(settings.log);
  const failure = await run(settings, printer).then(() => undefined, messageOf);
  printer.flush();
  if (failure === undefined) console.log('Leveret has stopped');
  else printer.fail(failure);
  return failure === undefined;
}

async function run(settings: Settings, printer: Printer): Promise<void> {
  const stopped = nextStop();
  // Files first, so that a mistake in one is found before the store is touched.
  const files = settings.definitions.flatMap(readDefinitions);
  const secured = await Promise.all(settings.listeners.map(({ tls }) => tls && loadTls(tls)));
  const broker = settings.data ? await open(settings.data, settings.broker) : new Broker(settings.broker);
  const engine = engineOf(broker);
  engine.call((core) => core.useSteadyTime());
  let failure: Error | undefined;
  const failed = engine.failure.then((error) => {
    failure = error;
  });
  try {
    broker.on('log', printer.take).on('error', (error) => {
      // A failure of the broker is in the log already.
      if (Object(error).code !== INTERNAL_ERROR) engine.log.write('error', 'error', messageOf(error));
    });
    logStart(broker, settings);
    logStoredShovels(broker);
    seed(broker, files, settings);
    await broker.waitForConfirms();
    const urls: [Service, string][] = [];
    for (const [index, { service, host, port, options }] of settings.listeners.entries()) {
      const ports = service === 'amqp' ? { port } : { port: false as const, [`${service}Port`]: port };
      // By the last listener, so that a start that fails takes no message from another broker.
      const remoteShovels = settings.remoteShovels && index === settings.listeners.length - 1;
      const { endpoints } = await listen(broker, { ...options, ...ports, host, tls: secured[index], remoteShovels });
      for (const { url } of endpoints) urls.push([service, url]);
    }
    // RabbitMQ's words, which Testcontainers and many scripts wait for.
    engine.log.write('info', 'started', 'Server startup complete');
    printer.start();
    console.log(`Leveret is ready\n${table(urls)}`);
    const reason = await Promise.race([stopped, failed]);
    if (reason) engine.log.write('info', 'stopping', `stopping on ${reason}`);
  } finally {
    await broker.close();
  }
  if (failure) throw failure;
}

async function open(directory: string, options: BrokerOptions): Promise<Broker> {
  try {
    return await Broker.open(directory, options);
  } catch (cause) {
    if (Object(cause).code !== 'STORE_DAMAGED') throw cause;
    throw new Error(`${messageOf(cause)}\nTo salvage the rest, run: leveret repair ${directory}`, { cause });
  }
}

function logStart(broker: Broker, { files, data, ignored, listeners }: Settings): void {
  const engine = engineOf(broker);
  const { log } = engine;
  const { ready, memoryLimit } = broker.inspect('totals');
  const release = `RabbitMQ ${releaseOf(engine).version}`;
  log.write('info', 'starting', `Leveret ${version}, as ${release}, with a memory limit of ${memoryLimit} bytes`);
  if (files.length > 0) log.write('info', 'configured', `read ${files.join(', ')}`, { files });
  const stored = `opened the store in ${data}: ${counted(ready, 'message')} waiting`;
  log.write('info', 'storage', data ? stored : 'nothing is stored, as there is no --data', { path: data });
  if (ignored.length > 0) {
    log.write('warning', 'keys-ignored', `these keys do not apply here: ${ignored.join(', ')}`, { keys: ignored });
  }
  for (const { service, host, overruled } of listeners.filter(({ overruled }) => overruled)) {
    const message = `${LABELS[service]} listens on ${host}, by --host, and not on ${overruled} as configured`;
    log.write('warning', 'address-overruled', message);
  }
}

/** The local ones started or failed as the store opened, before anybody could listen to the log. */
function logStoredShovels(broker: Broker): void {
  const engine = engineOf(broker);
  const remote: RemoteShovel[] = engine.call((core) => core.remoteShovels());
  for (const { vhost, name, state, reason } of broker.inspect('shovels')) {
    if (remote.some((shovel) => shovel.vhost === vhost && shovel.name === name)) continue;
    if (state === 'running') engine.log.writeEntry({ event: 'shovel-started', vhost, client: name });
    else if (reason) engine.log.writeEntry({ event: 'shovel-failed', vhost, client: name, reason });
  }
}

function table(urls: [Service, string][]): string {
  const width = Math.max(...urls.map(([service]) => LABELS[service].length));
  const rows = Object.entries(LABELS).flatMap(([service, label]) =>
    urls.filter(([each]) => each === service).map(([, url]) => `  ${label.padEnd(width)}  ${url}`),
  );
  return rows.join('\n');
}
