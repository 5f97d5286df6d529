import { Client } from '@stomp/stompjs';
import { onTestFinished } from 'vitest';

export const STOMP_URL = 'ws://rabbit.invalid:15674/ws';
export const MQTT_URL = 'ws://rabbit.invalid:15675/ws';
export const AMQP_URL = 'ws://rabbit.invalid:15670/ws/amqp';

export const next = (target, type) => new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));

/** A stompjs client that has connected, until the test ends. `onConnect` is given it each time that it does. */
export function connectStomp({ onConnect, ...options } = {}) {
  return new Promise((resolve) => {
    const client = new Client({
      brokerURL: STOMP_URL,
      ...options,
      onConnect() {
        onConnect?.(client);
        resolve(client);
      },
    });
    onTestFinished(() => client.deactivate({ force: true }));
    client.activate();
  });
}
