// What the test kit's `audit` finds. Text between backticks is shown as code.
import type { AuditRule, FindingDetail } from 'leveret/testing';
import { code, type Phrases } from './phrases.ts';

export const rules: Record<AuditRule, string> = {
  unroutable: 'Messages reach no queue',
  'dead-letter-lost': 'Dead letters are lost',
  'poison-loop': 'A message goes round for ever',
  refused: 'The broker refused a client',
  'breaks-on-upgrade': 'This breaks on the newest RabbitMQ',
  unsupported: 'A client relies on what RabbitMQ lacks',
  discarded: 'Messages are discarded',
  'no-confirms': 'Publishes are not confirmed',
  'not-persistent': 'Messages are not persistent',
  'auto-ack': 'Messages are acknowledged too early',
  'no-prefetch': 'A consumer has no prefetch',
  churn: 'Connections or channels are not reused',
  polling: 'A client polls',
  unused: 'An exchange leads nowhere',
};

const DEATHS: Record<string, string> = {
  rejected: 'were rejected',
  expired: 'expired',
  maxlen: 'it had no room for',
  delivery_limit: 'reached the delivery limit',
};

const fate = (keeps: boolean): string => (keeps ? ' They pile up in the queue, out of reach.' : '');

export const findings: Phrases<FindingDetail> = {
  Unroutable: ({ exchange, keys }) =>
    `Messages with the key ${keys.map(code).join(' or ')} were dropped, and their producer was not told. ${exchange ? 'Add a binding or an alternate exchange' : 'Add a queue of that name'}, or make them mandatory.`,
  DeadLetterExchangeMissing: ({ exchange, keeps }) =>
    `Its dead-letter exchange, ${code(exchange)}, does not exist.${fate(keeps)} Add it, and bind a queue to it.`,
  DeadLetterExchangeUnbound: ({ exchange, keeps }) =>
    `Its dead-letter exchange, ${code(exchange)}, leads to no queue.${fate(keeps)} Bind a queue to it.`,
  DeadLetterKeyUnbound: ({ key, keeps }) =>
    `Its dead letters have the key ${code(key)}, which reaches no queue.${fate(keeps)} Bind that key, or change the dead-letter key.`,
  DeadLetterCycle: () =>
    'A dead letter came back to a queue that it had died in, so the broker dropped it. End the chain in a queue that keeps its messages.',
  RequeueLoop: () =>
    'A message was requeued again and again. Reject it to a dead-letter exchange, or use a quorum queue with a delivery limit.',
  RetryLoop: () =>
    'A message was rejected again and again, and dead-lettering brought it back each time. Have the consumer read the count in `x-death`, and give up.',
  ChannelClosed: ({ client, code: reply }) =>
    `The broker closed a channel of ${code(client)} with ${reply}, which stopped its consumers.`,
  ConnectionClosed: ({ client, code: reply }) =>
    `The broker closed the connection of ${code(client)} with ${reply}, which ended all of its deliveries.`,
  FrameRefused: ({ client }) => `The broker answered a frame from ${code(client)} with an ERROR, and dropped it.`,
  ConnectionRefused: ({ code: reply }) => `The broker refused a connection with ${reply}.`,
  RefusedByNewest: ({ release, what, name }) => `RabbitMQ ${release} would refuse the ${what} ${code(name)}.`,
  NacksUncounted: ({ release }) =>
    `RabbitMQ ${release} does not count a nack toward the delivery limit, so there a message would go round for ever. Reject it instead.`,
  DeathsUncounted: ({ release }) =>
    `RabbitMQ ${release} starts a published \`x-death\` header afresh, so a limit that reads it is never reached.`,
  DeliveryLimitAppears: ({ release, limit }) =>
    `A message failed more than ${limit} times, and RabbitMQ ${release} would drop it. Set a dead-letter exchange or a delivery limit.`,
  QosTwo: () =>
    'An MQTT client asked for QoS 2. It gets QoS 1 or, if it publishes in MQTT 5, is disconnected. Use QoS 1, and handle repeats.',
  SharedSubscription: ({ filter }) =>
    `An MQTT client subscribed to ${code(filter)}, but there are no shared subscriptions, so nothing arrives. Have the workers share a queue.`,
  RetainedOnWildcard: ({ filter, topic }) =>
    `An MQTT client subscribed to ${code(filter)}, and a wildcard does not get the retained message of ${code(topic)}. Subscribe to each topic by its name.`,
  DotInFilter: ({ filter }) =>
    `An MQTT client subscribed to ${code(filter)}, and its dots will arrive as slashes. Keep dots out of topics.`,
  DelayedWillNotRetained: () =>
    'An MQTT client has a delayed will, which cannot be retained, so later subscribers will miss it. Do without the delay.',
  Discarded: ({ reason }) =>
    `It dropped messages that ${DEATHS[reason] ?? 'died'}. Give it a dead-letter exchange to keep them.`,
  NoConfirms: ({ client, protocol }) =>
    `${code(client)} publishes to a durable queue without confirms, so it cannot tell when a message is lost. ${protocol === 'stomp' ? 'Ask for a receipt on each SEND' : 'Use a confirm channel'}.`,
  NotPersistent: ({ protocol }) =>
    `A restart keeps the queue, but loses its messages. Publish them ${protocol === 'mqtt' ? 'at QoS 1' : 'as persistent'}.`,
  ConnectionChurn: ({ client }) => `${code(client)} opens a connection for each message. Open one, and keep it.`,
  ChannelChurn: ({ client }) => `${code(client)} opens a channel for each message. Open one, and keep it.`,
  Polling: () =>
    'A client keeps calling `get` while it is empty. Use a consumer, which is sent each message as it comes.',
  AutoAck: () => 'A consumer auto-acknowledges, so a crash loses all that it has not finished.',
  NoPrefetch: () =>
    'A consumer is sent the whole backlog at once, which leaves nothing for the others. Give it a prefetch.',
  ExchangeUnbound: () => 'No queue can be reached from it, so whatever is published to it is dropped.',
  AlternateMissing: ({ alternate }) =>
    `Its alternate exchange, ${code(alternate)}, does not exist, so what matches no binding is dropped.`,
  Unlisted: () => 'There are more of these than can be listed.',
};
