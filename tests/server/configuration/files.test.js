// Reading rabbitmq.conf: where it is found, how it is written, and what its keys do.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FREE_PORTS, failure, PASSWORD, start } from '../command.js';
import { apiAt, connect, rawClient } from '../helpers.js';
import { as, confWith, folderWith, portOf, warningsIn } from './support.js';

const offerOf = ({ url }) => rawClient(portOf(url)).logIn();

test("a team's file takes effect, and one warning lists the keys that do not apply", async () => {
  const conf = confWith(`
    heartbeat = 17
    frame_max = 1MB
    channel_max = 0
    max_message_size = 1000
    default_queue_type = quorum
    vm_memory_high_watermark.absolute = 300MiB
    deprecated_features.permit.transient_nonexcl_queues = false
    cluster_partition_handling = autoheal
    auth_ldap.other_bind.password = ${PASSWORD}
    log.console = true
    cluster_name = shop
  `);
  const env = { RABBITMQ_ERLANG_COOKIE: PASSWORD, RABBITMQ_URL: 'amqp://' };
  const server = await start([...FREE_PORTS, '--config', conf], env);
  expect(await offerOf(server)).toMatchObject({ heartbeat: 17, frameMax: 2 ** 20, channelMax: 65_535 });
  const { channel } = await connect(server.url);
  await channel.assertQueue('jobs');
  const api = apiAt(server.httpUrl);
  expect((await api('GET queues')).body).toMatchObject([{ type: 'quorum' }]);
  expect((await api('GET cluster-name')).body).toEqual({ name: 'shop' });
  expect((await api('GET nodes')).body).toMatchObject([{ mem_limit: 300 * 2 ** 20 }]);
  expect(
    (await api('PUT queues/%2F/x', { durable: false, arguments: { 'x-queue-type': 'classic' } })).body.reason,
  ).toContain('deprecated');
  channel.sendToQueue('jobs', Buffer.alloc(1001));
  await expect(channel.checkQueue('jobs')).rejects.toThrow('configured max size 1000');

  const { stderr } = await server.stop();
  expect(warningsIn(stderr).filter((line) => line.includes('apply'))).toEqual([
    'these keys do not apply here: cluster_partition_handling, auth_ldap.other_bind.password, RABBITMQ_ERLANG_COOKIE',
  ]);
  expect(stderr).not.toContain(PASSWORD);
});

test('consumer_timeout closes the channel of a consumer that holds a message', async () => {
  const { url } = await start([...FREE_PORTS, '--config', confWith('consumer_timeout = 1')]);
  const { channel } = await connect(url);
  const closed = new Promise((resolve) => channel.on('error', resolve));
  await channel.assertQueue('jobs');
  channel.sendToQueue('jobs', Buffer.from('a'));
  await channel.get('jobs');
  expect((await closed).message).toContain('Timeout value used: 1 ms');
});

test.for([
  ['total_memory_available_override_value = 1GB\nvm_memory_high_watermark.relative = 0.25', [], 250e6],
  ['vm_memory_high_watermark.absolute = 64GB', [], 2 ** 31],
  ['vm_memory_high_watermark.absolute = 1Gi', ['--memory-limit', '5MB'], 5e6],
])('the memory limit of %j with %j is %i', async ([text, flags, limit]) => {
  const { httpUrl } = await start([...FREE_PORTS, ...flags, '--config', confWith(text)]);
  expect((await apiAt(httpUrl)('GET nodes')).body).toMatchObject([{ mem_limit: limit }]);
});

test.for([
  ['a BOM and CRLF', '\uFEFFdefault_user = ann\r\n\r\ndefault_pass = a b \r\n', 'a b'],
  ['comments and tabs', '## ann\n\tdefault_user\t=\tann # her\n# default_pass = no\ndefault_pass=a=b#c', 'a=b'],
  ['single quotes', "default_user = 'ann'\ndefault_pass = ' a#\"b' # why", ' a#"b'],
  ['double quotes', 'default_user = "ann"\ndefault_pass = "a#\'b"', "a#'b"],
  ['a quote in a value', "default_user = ann\ndefault_pass = 'tis", "'tis"],
  ['a comment that is not UTF-8', Buffer.from('# caf\xe9\ndefault_user = ann\ndefault_pass = a', 'latin1'), 'a'],
  ['a key twice', 'default_user = bob\ndefault_pass = a\ndefault_user = ann', 'a'],
  ['variables and other keys', 'default_user = ann\ndefault_pass = $(default_user)-$(SECRET)', 'ann-$(x)#'],
  ['a value in a file', 'default_user = ann\ndefault_pass = $(<secret.txt)', 'kept'],
  ['an include', 'default_pass = a\ninclude more/*.conf', 'b'],
])('a file with %s is read', async ([, text, password]) => {
  const conf = confWith(text, { 'secret.txt': 'kept\n', 'more/1.conf': 'default_user = ann\ndefault_pass = b' });
  const { url } = await start(['--port', '0', '--no-http', '--config', conf], { SECRET: '$(x)#' });
  expect(await (await connect(as(url, 'ann', password))).channel.assertQueue('jobs')).toMatchObject({ queue: 'jobs' });
});

test('the variables name a file and a folder, which --config beats, and --set beats that', async () => {
  const folder = folderWith({
    'rabbitmq.conf': 'heartbeat = 1\nchannel_max = 1\nframe_max = 10000',
    'conf.d/20-b.conf': 'heartbeat = 3',
    'conf.d/10-a.conf': 'heartbeat = 2\nchannel_max = 2',
    'conf.d/30-c.conf.bak': 'heartbeat = 4',
  });
  const env = { RABBITMQ_CONFIG_FILE: join(folder, 'rabbitmq'), RABBITMQ_CONFIG_FILES: join(folder, 'conf.d') };
  expect(await offerOf(await start(FREE_PORTS, env))).toMatchObject({ heartbeat: 3, channelMax: 2, frameMax: 10_000 });
  const flags = ['--config', join(folder, 'conf.d/10-a.conf'), '--set', 'channel_max=9'];
  expect(await offerOf(await start([...FREE_PORTS, ...flags], env))).toMatchObject({
    heartbeat: 2,
    channelMax: 9,
    frameMax: 131_072,
  });
});

test.for([
  ['heartbeat = soon', "heartbeat must be a number from 0 to 65535, not 'soon'"],
  ['max_message_size = 536870913', 'max_message_size must be a number from 1 to 536870912'],
  ['frame_max = 512', 'frame_max must be 0, or a number from 4096'],
  ['listeners.tcp.default = localhost:5672', 'listeners.tcp.default must be a port'],
  ['listeners.tcp = 5672', 'listeners.tcp must be none'],
  ['vm_memory_high_watermark.relative = 60%', 'vm_memory_high_watermark.relative must be a fraction'],
  ['default_queue_type = lazy', 'default_queue_type must be one of classic'],
  ['loopback_users.guest = no', 'loopback_users.guest must be true or false'],
  ['default_permissions.read = (', 'cannot add the default user'],
  ['load_definitions = missing.json', 'cannot read'],
  ['definitions.import_backend = https', 'definitions.import_backend must be local_filesystem'],
  ['listeners.ssl.default = 0', 'a TLS port needs ssl_options.certfile'],
  ["default_pass = ''", 'default_pass is empty'],
  ['default_pass =', 'default_pass has no value'],
  [`default_pass ${PASSWORD}`, "expected 'key = value'"],
  [`default_pass = encrypted:${PASSWORD}`, 'default_pass is encrypted'],
  ['default_pass = $(NOT_SET)', 'default_pass refers to $(NOT_SET), which is not set'],
  ['default_user = $(default_user)', 'default_user refers to itself'],
  ['[{rabbit, [{heartbeat, 5}]}].', "this is RabbitMQ's Erlang format"],
  ['auth_backends.1 = ldap', 'auth_backends.1 restricts access'],
  ['auth_backends.1.authz = http\nauth_backends.1.authn = internal', 'auth_backends.1.authz restricts access'],
  ['auth_backends.1 = cache\nauth_cache.cached_backend = http', 'auth_backends.1 restricts access'],
  ['auth_mechanisms.1 = EXTERNAL', 'auth_mechanisms.1 restricts access'],
  ['mqtt.proxy_protocol = true', 'mqtt.proxy_protocol restricts access'],
  ['management.disable_basic_auth = true', 'management.disable_basic_auth restricts access'],
])('%j is refused with its file and line', async ([line, message]) => {
  const conf = confWith(`# first\r\n\r\n${line}\r\n`);
  expect(await failure([...FREE_PORTS, '--config', conf])).toContain(`${conf}:3: ${message}`);
});

test('a file that is missing, is UTF-16 or includes itself is named', async () => {
  const env = { RABBITMQ_CONFIG_FILE: join(folderWith({}), 'missing.conf') };
  expect(await failure(FREE_PORTS, 1, env)).toContain(`RABBITMQ_CONFIG_FILE: cannot read ${env.RABBITMQ_CONFIG_FILE}`);
  const empty = folderWith({});
  expect(await failure([...FREE_PORTS, '--config', empty])).toContain(`${empty} has no .conf files`);
  const wide = confWith(Buffer.from('\uFEFFheartbeat = 1', 'utf16le'));
  expect(await failure([...FREE_PORTS, '--config', wide])).toContain(`${wide} is in another encoding`);
  const endless = confWith('include *.conf');
  expect(await failure([...FREE_PORTS, '--config', endless])).toContain(`${endless}:1: ${endless} includes itself`);
});
