import type { AuditRule, FindingDetail } from 'leveret/testing';
import { code, type Phrases } from './phrases.ts';

export const rules: Record<AuditRule, string> = {
  unroutable: '消息到达不了任何队列',
  'dead-letter-lost': '死信会丢失',
  'poison-loop': '消息无限循环',
  refused: '消息代理拒绝了客户端',
  'breaks-on-upgrade': '升级到最新的 RabbitMQ 后会出问题',
  unsupported: '客户端依赖 RabbitMQ 不支持的功能',
  discarded: '消息被丢弃',
  'no-confirms': '发布没有确认',
  'not-persistent': '消息没有持久化',
  'auto-ack': '消息确认得太早',
  'no-prefetch': '消费者没有设置预取',
  churn: '连接或信道没有复用',
  polling: '客户端在轮询',
  unused: '交换机没有去向',
};

const DEATHS: Record<string, string> = {
  rejected: '被拒绝',
  expired: '已过期',
  maxlen: '容纳不下',
  delivery_limit: '达到投递上限',
};

const PARTS: Record<string, string> = {
  queue: '队列',
  exchange: '交换机',
  policy: '策略',
  binding: '绑定',
  message: '消息',
  connection: '连接',
};

const fate = (keeps: boolean): string => (keeps ? '死信会堆积在队列中，无法取出。' : '');

export const findings: Phrases<FindingDetail> = {
  Unroutable: ({ exchange, keys }) =>
    `路由键为 ${keys.map(code).join(' 或 ')} 的消息被丢弃，生产者却不知情。请${exchange ? '添加绑定或备用交换机' : '添加同名队列'}，或把消息设为 mandatory。`,
  DeadLetterExchangeMissing: ({ exchange, keeps }) =>
    `它的死信交换机 ${code(exchange)} 不存在。${fate(keeps)}请添加该交换机，并为它绑定队列。`,
  DeadLetterExchangeUnbound: ({ exchange, keeps }) =>
    `它的死信交换机 ${code(exchange)} 不通向任何队列。${fate(keeps)}请为该交换机绑定队列。`,
  DeadLetterKeyUnbound: ({ key, keeps }) =>
    `它的死信使用路由键 ${code(key)}，到达不了任何队列。${fate(keeps)}请绑定该键，或修改死信路由键。`,
  DeadLetterCycle: () => '一条死信回到了它曾成为死信的队列，因而被丢弃。请让这条链路结束于一个会保留消息的队列。',
  RequeueLoop: () => '一条消息被反复重新入队。请把它拒绝到死信交换机，或使用带投递上限的 quorum 队列。',
  RetryLoop: () => '一条消息被反复拒绝，每次都经死信路由返回。请让消费者读取 `x-death` 中的次数，并适时放弃。',
  ChannelClosed: ({ client, code: reply }) =>
    `消息代理以 ${reply} 关闭了 ${code(client)} 的一个信道，其消费者随之停止。`,
  ConnectionClosed: ({ client, code: reply }) =>
    `消息代理以 ${reply} 关闭了 ${code(client)} 的连接，其所有投递随之结束。`,
  FrameRefused: ({ client }) => `消息代理以 ERROR 回应了 ${code(client)} 的一个帧，并丢弃了它。`,
  ConnectionRefused: ({ code: reply }) => `消息代理以 ${reply} 拒绝了一个连接。`,
  RefusedByNewest: ({ release, what, name }) => `RabbitMQ ${release} 会拒绝${PARTS[what] ?? ''} ${code(name)}。`,
  NacksUncounted: ({ release }) => `RabbitMQ ${release} 不把 nack 计入投递上限，消息会无限循环。请改用 reject。`,
  DeathsUncounted: ({ release }) =>
    `RabbitMQ ${release} 会重置客户端发布的 \`x-death\` 消息头，依据它的重试上限永远达不到。`,
  DeliveryLimitAppears: ({ release, limit }) =>
    `一条消息失败超过 ${limit} 次，RabbitMQ ${release} 会丢弃它。请设置死信交换机或投递上限。`,
  QosTwo: () =>
    '有 MQTT 客户端要求 QoS 2。它只会得到 QoS 1；若用 MQTT 5 发布，则会被断开。请使用 QoS 1，并处理重复消息。',
  SharedSubscription: ({ filter }) =>
    `有 MQTT 客户端订阅了 ${code(filter)}，但共享订阅不受支持，因此收不到消息。请让各工作进程共用一个队列。`,
  RetainedOnWildcard: ({ filter, topic }) =>
    `有 MQTT 客户端订阅了 ${code(filter)}，通配符订阅收不到 ${code(topic)} 的保留消息。请按名称逐个订阅主题。`,
  DotInFilter: ({ filter }) => `有 MQTT 客户端订阅了 ${code(filter)}，其中的点号会变成斜杠。请不要在主题中使用点号。`,
  DelayedWillNotRetained: () => '有 MQTT 客户端设置了延迟的遗嘱消息，它不会被保留，之后的订阅者收不到。请去掉延迟。',
  Discarded: ({ reason }) => `它丢弃了${DEATHS[reason] ?? '失效'}的消息。设置死信交换机即可保留它们。`,
  NoConfirms: ({ client, protocol }) =>
    `${code(client)} 向持久化队列发布消息时没有使用发布确认，消息丢失时无从得知。${protocol === 'stomp' ? '请为每个 SEND 请求回执' : '请启用发布确认'}。`,
  NotPersistent: ({ protocol }) =>
    `重启后队列仍在，但其中的消息会丢失。请以${protocol === 'mqtt' ? ' QoS 1 ' : '持久化方式'}发布。`,
  ConnectionChurn: ({ client }) => `${code(client)} 每发一条消息就新建一个连接。请复用同一个连接。`,
  ChannelChurn: ({ client }) => `${code(client)} 每发一条消息就新建一个信道。请复用同一个信道。`,
  Polling: () => '有客户端在队列为空时反复调用 `get`。请改用消费者，消息到达时会立即推送。',
  AutoAck: () => '有消费者使用自动确认，一旦崩溃，未处理完的消息都会丢失。',
  NoPrefetch: () => '有消费者会一次收到全部积压的消息，其他消费者分不到。请为它设置预取数。',
  ExchangeUnbound: () => '从它出发到达不了任何队列，发布到这里的消息都会被丢弃。',
  AlternateMissing: ({ alternate }) => `它的备用交换机 ${code(alternate)} 不存在，没有匹配绑定的消息会被丢弃。`,
  Unlisted: () => '此类问题太多，无法全部列出。',
};
