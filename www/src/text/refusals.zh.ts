import type { Complaint, Reason } from 'leveret';
import { code, isDuration, type Phrases, say, valueTypeOf } from './phrases.ts';
import { valueTypes } from './why.zh.ts';

const MILLISECONDS = '必须是以毫秒为单位的整数，例如 5000 表示五秒';
const RIGHTS: Record<string, string> = { configure: '配置', write: '写入', read: '读取' };
const PROPERTIES: Record<string, string> = {
  'auto-delete': '自动删除',
  'exclusive-owner': '排他',
  'non-durable': '非持久化',
};

const FEATURES: Record<string, string> = {
  transient_nonexcl_queues: '既不持久化也不排他的队列',
  queue_master_locator: '使用 `queue-master-locator`，请改用 `queue-leader-locator`',
  classic_queue_mirroring: '镜像队列',
};

const named = ({ type, name }: { type: string; name: string }): string =>
  name === '' ? '默认交换机' : `${type === 'queue' ? '队列' : '交换机'} ${code(name)} `;

function complain(key: string, complaint: Complaint): string {
  const phrases: Phrases<Complaint> = {
    WrongType: ({ given }) => `不能是${valueTypes[valueTypeOf(given)]}`,
    NotAnInteger: () => (isDuration(key) ? MILLISECONDS : '必须是整数'),
    NameTooLong: () => '不能超过 255 字节',
    NotAChoice: ({ choices }) => `必须是 ${choices.map(code).join('、')} 之一`,
    NotAnAge: () => '必须是数字加单位（Y、M、D、h、m 或 s），例如 7D',
    Negative: () => '不能是负数',
    Zero: () => '必须大于 0',
    OverTenYears: () => '不能超过十年',
    OutOfRange: ({ least, most }) => `必须在 ${least} 到 ${most} 之间`,
    NeedsDeadLetterExchange: () => '需要配合死信交换机使用，请先选择死信交换机',
    NoDigits: () => MILLISECONDS,
    TextAfterDigits: () => MILLISECONDS,
    NotAStreamOffset: () => '必须是 first、last、next、数字，或 1h 这样的时长',
  };
  return `${code(key)} ${say(phrases, complaint)}。`;
}

export const refusals: Partial<Phrases<Reason>> = {
  NoRoute: ({ exchange, key }) => `有消息被退回：${named(exchange)}没有与路由键 ${code(key)} 匹配的路由。`,
  NotPermitted: ({ right, resource, user }) => `${code(user)} 没有${named(resource)}的${RIGHTS[right] ?? right}权限。`,
  DefaultExchange: () => '默认交换机按名称直达每个队列，不能添加绑定。',
  ReservedName: () => '以 `amq.` 开头的名称由消息代理保留，请换一个。',
  InternalExchange: ({ exchange }) => `${named(exchange)}是内部交换机，只有其他交换机能向它发送消息。`,
  ExclusiveConsumer: ({ queue }) => `${named(queue)}已被另一个消费者独占。`,
  NotFound: ({ resource }) => `${named(resource)}不存在。`,
  NoVhost: ({ vhost }) => `虚拟主机 ${code(vhost)} 不存在。`,
  VhostNotFound: ({ vhost }) => `虚拟主机 ${code(vhost)} 不存在。`,
  ExclusiveQueue: ({ queue }) => `${named(queue)}只能由声明它的连接使用。`,
  InequivalentArgument: ({ key, resource }) => `${named(resource)}已经存在，且 ${code(key)} 不同。`,
  InvalidArgument: ({ key, complaint }) => complain(key, complaint),
  ArgumentOfOtherQueueType: ({ key, queueType }) => `${queueType} 队列不支持 ${code(key)}。`,
  ArgumentNotAName: ({ key }) => `${code(key)} 必须是带引号的名称。`,
  ClassicOnlyProperty: ({ property }) => `只有 classic 队列可以设为${PROPERTIES[property] ?? property}。`,
  UnknownQueueType: ({ queueType }) => `没有 ${code(queueType)} 这种队列类型。请选择 classic、quorum 或 stream。`,
  SegmentSizeTooLarge: () => '流的分段不能超过 3 GB。',
  InvalidFilterSize: () => '流的过滤器大小必须在 16 到 255 之间。',
  EmptyExchangeType: () => '交换机必须有类型。',
  UnknownExchangeType: ({ exchangeType }) => `没有 ${code(exchangeType)} 这种交换机类型。`,
  DelayedTypeIsDelayed: () => '延迟消息交换机必须按另一种类型路由，例如 direct。',
  UnknownDelayedType: () => '延迟消息交换机需要 `x-delayed-type`，例如 direct。',
  UnknownHashProperty: ({ property }) => `不能按 ${code(property)} 计算消息的哈希值。`,
  HashHeaderAndProperty: () => '哈希值只能按消息头或属性之一计算，不能同时指定两者。',
  WeightNotPositive: () => '在一致性哈希交换机上，绑定键是权重，必须大于 0。',
  WeightNotAnInteger: () => '在一致性哈希交换机上，绑定键是权重，必须是整数。',
  UnknownMatchMode: () => '`x-match` 必须是 all、any、all-with-x 或 any-with-x。',
  MatchModeNotText: () => '`x-match` 必须是带引号的 all、any、all-with-x 或 any-with-x。',
  WeightTooLarge: ({ most }) => `绑定的权重不能超过 ${most.toLocaleString('en')}。`,
  TooManyHashes: ({ key, most }) => `该版本中绑定键最多只能有 ${most} 个 \`#\`，而 ${code(key)} 超出了。`,
  RandomBindingHasKey: () => 'local-random 交换机的绑定不能有绑定键。',
  RandomBindingToExchange: () => 'local-random 交换机只能绑定队列。',
  RandomBindingToQueueType: () => 'local-random 交换机只能绑定 classic 队列。',
  DeprecatedFeature: ({ feature }) => `该版本不再允许${FEATURES[feature] ?? code(feature)}。`,
  InvalidPolicy: () => '策略中有互不相容的设置。',
  BodyTooLarge: ({ most }) => `消息体不能超过 ${most / 2 ** 20} MiB。`,
  InvalidExpiration: ({ complaint }) => complain('expiration', complaint),
  RoutingHeaderNotAnArray: ({ header }) => `消息头 ${code(header)} 必须是路由键的列表。`,
  WrongUserId: ({ user }) => `\`userId\` 必须是当前登录的用户 ${code(user)}。`,
  NoReplyConsumer: () => '直接回复需要同一信道上有消费者。请改在 `replyTo` 中填写队列名。',
  AckTimeout: ({ timeout }) => `它持有一条消息超过了 ${timeout} 毫秒，消息代理因此关闭了它的信道。`,
  StreamNeedsPrefetch: () => '流的消费者的预取数至少为 1。',
  StreamNeedsAcks: () => '流的消费者必须手动确认消息。',
  PurgeOfStream: () => '流不能清空。',
  InvalidVhostName: () => '虚拟主机的名称须为 1 到 255 字节。',
  InvalidPolicyPattern: ({ pattern }) => `${code(pattern)} 不是有效的策略匹配模式。`,
  UnknownPolicyTarget: ({ target }) => `策略不能应用于 ${code(target)}。`,
  InvalidPolicyValue: ({ key, complaint }) => complain(key, complaint),
  UnknownPolicyKeys: ({ keys }) => `策略不能设置 ${keys.map(code).join('、')}。`,
  EmptyPolicy: () => '策略至少要有一项设置。',
  NotDefinitions: () => '这不是定义文件。',
  EntryNotAnObject: () => '它必须是 JSON 对象。',
  MissingField: ({ key }) => `缺少 ${code(key)}。`,
  EmptyField: ({ key }) => `${code(key)} 为空。`,
  InvalidField: ({ key }) => `${code(key)} 的值类型不对。`,
  TopologyLimit: ({ most }) => `队列、交换机和绑定总共不能超过 ${most.toLocaleString('en')} 个。`,
  NoMemoryToDeclare: () => '消息代理的内存已用尽。请清空某个队列，或重新开始。',
  Blocked: ({ alarm }) => `消息代理的${alarm === 'disk' ? '磁盘空间' : '内存'}不足，发布已被阻塞。`,
  QueueFull: ({ queue }) => `${named(queue)}已满，消息被拒收。`,
  LoginRefused: ({ user }) => `${code(user)} 无法登录。请检查用户名和密码。`,
  AuthenticationFailed: ({ user }) => `${code(user)} 无法登录。请检查用户名和密码。`,
  VhostNotPermitted: ({ vhost, user }) => `${code(user)} 在虚拟主机 ${code(vhost)} 中没有权限。`,
  TopicNotPermitted: ({ user, key }) => `${code(user)} 的主题权限不允许使用路由键 ${code(key)}。`,
  NoUser: ({ user }) => `没有名为 ${code(user)} 的用户。`,
  UnknownDeliveryTag: () => '每条消息只能确认一次，而且须在投递它的信道上确认。',
  DeliveredOnOtherChannel: () => '每条消息只能确认一次，而且须在投递它的信道上确认。',
  FrameMaxOutOfRange: ({ least }) => `客户端的 \`frameMax\` 超出范围，至少应为 ${least}。`,
  QueueLimit: ({ most }) => `虚拟主机的队列数已达上限 ${most}。`,
  VhostConnectionLimit: ({ most }) => `虚拟主机的连接数已达上限 ${most}。`,
  UserConnectionLimit: ({ user, most }) => `${code(user)} 的连接数已达上限 ${most}。`,
  UserChannelLimit: ({ user, most }) => `${code(user)} 的信道数已达上限 ${most}。`,
  NeverDied: () => '有消息没有 `x-death` 消息头，无法得知它的来源。',
  TooMuchUnacked: () => '它持有的未确认消息超出了消息代理的内存上限。',
};
