import { readFileSync } from 'node:fs';
import type { TlsOptions } from 'node:tls';
import { Broker } from '../broker.ts';
import { parseDefinitions } from '../definitions.ts';
import { engineOf } from '../engine/door.ts';
import { INTERNAL_ERROR } from '../errors.ts';
import { listen } from '../node/listen.ts';
import type { Definitions } from '../types/inspection.ts';
import type { BrokerOptions } from '../types/options.ts';
import type { Settings } from './flags.ts';
import { complain, messageOf } from './output.ts';
import { nextSignal } from './signals.ts';

/** The default user's name, and its password. */
const GUEST = 'guest';

/**
 * Runs a broker until a signal comes, and resolves once its clients are told and its storage is synced. It rejects as
 * soon as the broker cannot go on, since only a restart helps then.
 */
export async function serve({ rabbitmq, data, definitions, memoryLimit, tls, ...address }: Settings): Promise<void> {
  const stopped = nextSignal();
  const secure = tls && (await readTls(tls));
  const options = { rabbitmq, memoryLimit };
  const broker = data ? await open(data, options) : new Broker(options);
  engineOf(broker).call((core) => core.useSteadyTime());
  let failure: Error | undefined;
  const failed = engineOf(broker).failure.then((error) => {
    failure = error;
  });
  try {
    // A failure is told once, as the reason for the exit.
    broker.on('error', (error) => {
      if (Object(error).code !== INTERNAL_ERROR) complain(messageOf(error));
    });
    if (definitions) await importFile(broker, definitions);
    const { url, httpUrl } = await listen(broker, { ...address, tls: secure });
    console.log(`Leveret is ready\n  AMQP  ${url}${httpUrl ? `\n  Web   ${httpUrl}` : ''}`);
    await Promise.race([stopped, failed]);
  } finally {
    await broker.close();
  }
  if (failure) throw failure;
  console.log('Leveret has stopped');
}

async function open(directory: string, options: BrokerOptions): Promise<Broker> {
  try {
    return await Broker.open(directory, options);
  } catch (cause) {
    if (Object(cause).code !== 'STORE_DAMAGED') throw cause;
    throw new Error(`${messageOf(cause)}\nTo salvage the rest, run: leveret repair ${directory}`, { cause });
  }
}

function explained<T>(what: string, act: () => T): T {
  try {
    return act();
  } catch (cause) {
    throw new Error(`cannot ${what}: ${messageOf(cause)}`, { cause });
  }
}

const read = (path: string): Buffer => explained(`read ${path}`, () => readFileSync(path));

async function importFile(broker: Broker, path: string): Promise<void> {
  const bytes = read(path);
  const { warnings } = explained(`import ${path}`, () => broker.importDefinitions(bytes));
  for (const warning of warnings) complain(`warning: ${path}: ${warning}`);
  const { users } = parseDefinitions(bytes) as Partial<Definitions>;
  if (users?.length && !users.some(({ name }) => name === GUEST)) deleteDefaultUser(broker);
  await broker.waitForConfirms();
}

/** A `guest` with another password is one that somebody chose to have. */
function deleteDefaultUser(broker: Broker): void {
  if (engineOf(broker).call((core) => core.logIn(GUEST, GUEST, true))) broker.deleteUser(GUEST);
}

async function readTls({ cert, key, ca }: NonNullable<Settings['tls']>): Promise<TlsOptions> {
  const options = {
    cert: read(cert),
    key: read(key),
    passphrase: process.env.LEVERET_TLS_PASSPHRASE,
    ...(ca && { ca: read(ca), requestCert: true }),
  };
  const [{ createSecureContext }, { X509Certificate }] = await Promise.all([import('node:tls'), import('node:crypto')]);
  explained(`use ${cert} with ${key}`, () => createSecureContext(options));
  // Node passes over an authority that it cannot read, and would then turn every client away.
  if (ca) explained(`use ${ca}`, () => new X509Certificate(read(ca)));
  return options;
}
