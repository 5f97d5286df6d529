// An order service on amqplib, as it would run in production. It knows nothing of Leveret.
const amqp = require('amqplib');

const MINUTE = 60_000;

/**
 * Charges each `order.placed` and announces `order.paid`. A charge that fails is tried again after each of `backOff`,
 * and then the order is parked. Requests to `orders.status` are answered with how far an order has got.
 */
async function startOrders({ url, charge, backOff = [10 * MINUTE, 10 * MINUTE] }) {
  const statuses = new Map();
  let connection;
  let reconnecting;
  let isStopped = false;

  async function connect() {
    connection = await amqp.connect(url);
    // Every error is followed by 'close'.
    connection.on('error', () => {}).on('close', () => reconnect(1000));
    const channel = await connection.createConfirmChannel();
    await declare(channel, backOff);
    await channel.prefetch(10);
    await channel.consume('orders', (message) => onOrder(channel, message));
    await channel.consume('orders.status', (message) => onStatus(channel, message), { noAck: true });
  }

  function reconnect(delay) {
    if (!isStopped) reconnecting = setTimeout(() => connect().catch(() => reconnect(2 * delay)), delay);
  }

  async function onOrder(channel, message) {
    const order = JSON.parse(message.content);
    const failures = message.properties.headers?.failures ?? 0;
    if (statuses.get(order.id) !== 'paid') {
      const failed = failures < backOff.length ? 'retrying' : 'parked';
      statuses.set(
        order.id,
        await charge(order).then(
          () => 'paid',
          () => failed,
        ),
      );
    }
    const status = statuses.get(order.id);
    if (status === 'parked') return channel.reject(message, false);

    const [exchange, key] = status === 'paid' ? ['shop', 'order.paid'] : ['', `orders.wait.${backOff[failures]}`];
    const headers = status === 'paid' ? {} : { failures: failures + 1 };
    // The order is let go only once the broker has taken what follows from it.
    channel.publish(exchange, key, message.content, { persistent: true, headers }, (refused) =>
      refused ? channel.nack(message) : channel.ack(message),
    );
  }

  function onStatus(channel, { content, properties: { replyTo, correlationId } }) {
    channel.sendToQueue(replyTo, Buffer.from(statuses.get(JSON.parse(content).id) ?? 'unknown'), { correlationId });
  }

  await connect();
  return {
    async stop() {
      isStopped = true;
      clearTimeout(reconnecting);
      await connection.close();
    },
  };
}

async function declare(channel, backOff) {
  const thenTo = (queue) => ({ deadLetterExchange: '', deadLetterRoutingKey: queue });
  await channel.assertExchange('shop', 'topic');
  await channel.assertQueue('orders', thenTo('orders.parked'));
  await channel.bindQueue('orders', 'shop', 'order.placed');
  await channel.assertQueue('orders.parked');
  await channel.assertQueue('orders.status');
  for (const ms of backOff) await channel.assertQueue(`orders.wait.${ms}`, { messageTtl: ms, ...thenTo('orders') });
}

module.exports = { startOrders };
