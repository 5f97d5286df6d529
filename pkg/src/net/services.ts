/** What a broker can serve, each with its usual port, and then its usual one for TLS if it has one. */
export const SERVICES = {
  amqp: { protocol: 'amqp', isWeb: false, ports: [5672, 5671] },
  stomp: { protocol: 'stomp', isWeb: false, ports: [61613, 61614] },
  mqtt: { protocol: 'mqtt', isWeb: false, ports: [1883, 8883] },
  webAmqp: { protocol: 'amqp', isWeb: true, ports: [15670] },
  webStomp: { protocol: 'stomp', isWeb: true, ports: [15674, 15673] },
  webMqtt: { protocol: 'mqtt', isWeb: true, ports: [15675, 15676] },
  http: { protocol: 'http', isWeb: false, ports: [15672, 15671] },
} as const;

export type Service = keyof typeof SERVICES;

export const SERVICE_NAMES = Object.keys(SERVICES) as Service[];

export const usualPorts = (service: Service): readonly number[] => SERVICES[service].ports;

/** Where RabbitMQ serves STOMP and MQTT over WebSocket. */
export const WEB_PATH = '/ws';

/** Where servers listen unless they are given a host, and where intercepted clients seem to be. */
export const LOOPBACK = '127.0.0.1';
