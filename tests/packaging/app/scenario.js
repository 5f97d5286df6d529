// What every environment runs. It sets a global so that it can be imported, required, or loaded by a script tag.
globalThis.scenario = async ({ Broker, BrokerError }) => {
  const seen = [];
  const broker = new Broker({ clock: 'manual' });
  broker.declareQueue('errors');
  broker.bindQueue('errors', 'amq.topic', '*.error');
  broker.consume('errors', (message) => {
    seen.push(`${message.routingKey}: ${message.text()}, from ${message.properties.headers.at.getUTCFullYear()}`);
    broker.ack(message);
  });
  broker.publish('amq.topic', 'billing.error', 'déclinée', { headers: { at: new Date(0) } });
  await broker.idle();

  broker.declareQueue('dead');
  broker.declareQueue('brief', { messageTtl: 1000, deadLetterExchange: '', deadLetterRoutingKey: 'dead' });
  broker.sendToQueue('brief', Uint8Array.of(108, 97, 116, 101));
  await broker.advance(2000);
  const dead = broker.get('dead');
  seen.push(`${dead.properties.headers['x-first-death-reason']}: ${dead.text()}`);

  broker.declareQueue('sums');
  broker.consume('sums', (request) => broker.reply(request, request.json().a + request.json().b));
  seen.push(`2 + 2 = ${(await broker.request('', 'sums', { a: 2, b: 2 })).json()}`);

  try {
    broker.checkQueue('missing');
  } catch (error) {
    if (error instanceof BrokerError) seen.push(`refused with ${error.code}`);
  }
  await broker.close();
  return seen.join('; ');
};
