import { connect } from 'amqp-connection-manager';
import { expect, onTestFinished, test, vi } from 'vitest';
import { HOUR, next } from '../testing/support.js';
import { through, throughEachDoor } from './doors.js';

function start(url) {
  const manager = connect(url, { reconnectTimeInSeconds: 0.01 });
  onTestFinished(() => manager.close());
  return { manager, channel: manager.createChannel({ json: true, setup: (each) => each.assertQueue('jobs') }) };
}

throughEachDoor(() => {
  test('sends what it buffered, and consumes again, after an outage', async ({ broker, url }) => {
    const { manager, channel } = start(url);
    await channel.waitForConnect();
    let onMessage;
    const received = new Promise((resolve) => {
      onMessage = resolve;
    });
    await channel.consume('jobs', onMessage, { noAck: true });

    const failed = next(manager, 'connectFailed');
    broker.faults.refuseConnections();
    broker.faults.dropConnections();
    await failed;
    const sent = channel.sendToQueue('jobs', { id: 1 });
    broker.faults.refuseConnections(false);
    expect(await sent).toBe(true);
    expect(String((await received).content)).toBe('{"id":1}');
  });

  test('hears of a nack', async ({ broker, url }) => {
    broker.faults.nackNext();
    await expect(start(url).channel.sendToQueue('jobs', 1)).rejects.toThrow('nacked');
  });
});

through('intercept', () => {
  test('stays connected through an hour of fake time', async ({ broker, url }) => {
    vi.useFakeTimers();
    const { manager, channel } = start(url);
    await channel.waitForConnect();
    const onDisconnect = vi.fn();
    manager.on('disconnect', onDisconnect);
    vi.advanceTimersByTime(HOUR);
    await channel.sendToQueue('jobs', 1);
    expect(onDisconnect).not.toHaveBeenCalled();
    expect(broker).toHaveQueued('jobs', 1);
  });
});
