// The broker's refusals that a design, a file, a publish or a client is likely to meet. The rest get a general sentence.
import type { Complaint, Reason } from 'leveret';
import { code, isDuration, type Phrases, say, valueTypeOf } from './phrases.ts';
import { valueTypes } from './why.en.ts';

const MILLISECONDS = 'must be a whole number of milliseconds, such as 5000 for five seconds';

const FEATURES: Record<string, string> = {
  transient_nonexcl_queues: 'queues that are neither durable nor exclusive',
  queue_master_locator: '`queue-master-locator`: use `queue-leader-locator`',
  classic_queue_mirroring: 'mirrored queues',
};

const named = ({ type, name }: { type: string; name: string }): string =>
  name === '' ? 'the default exchange' : `the ${type} ${code(name)}`;

function complain(key: string, complaint: Complaint): string {
  const phrases: Phrases<Complaint> = {
    WrongType: ({ given }) => `cannot be ${valueTypes[valueTypeOf(given)]}`,
    NotAnInteger: () => (isDuration(key) ? MILLISECONDS : 'must be a whole number'),
    NameTooLong: () => 'must be at most 255 bytes long',
    NotAChoice: ({ choices }) => `must be one of ${choices.map(code).join(', ')}`,
    NotAnAge: () => 'must be a number and a unit (Y, M, D, h, m or s), such as 7D',
    Negative: () => 'cannot be negative',
    Zero: () => 'must be more than 0',
    OverTenYears: () => 'can be ten years at most',
    OutOfRange: ({ least, most }) => `must be from ${least} to ${most}`,
    NeedsDeadLetterExchange: () => 'needs a dead-letter exchange, so choose that first',
    NoDigits: () => MILLISECONDS,
    TextAfterDigits: () => MILLISECONDS,
    NotAStreamOffset: () => 'must be first, last, next, a number, or an age such as 1h',
  };
  return `${code(key)} ${say(phrases, complaint)}.`;
}

export const refusals: Partial<Phrases<Reason>> = {
  NoRoute: ({ exchange, key }) => `A message came back, as ${named(exchange)} has no route for the key ${code(key)}.`,
  NotPermitted: ({ right, resource, user }) => `${code(user)} has no ${right} permission for ${named(resource)}.`,
  DefaultExchange: () => 'The default exchange reaches every queue by its name, and takes no bindings.',
  ReservedName: () => 'Names that start with `amq.` are kept for the broker. Choose another.',
  InternalExchange: ({ exchange }) => `Only other exchanges can send to ${named(exchange)}, as it is internal.`,
  ExclusiveConsumer: ({ queue }) => `Another consumer has ${named(queue)} to itself.`,
  NotFound: ({ resource }) => `There is no ${resource.type} named ${code(resource.name)}.`,
  NoVhost: ({ vhost }) => `There is no vhost named ${code(vhost)}.`,
  VhostNotFound: ({ vhost }) => `There is no vhost named ${code(vhost)}.`,
  ExclusiveQueue: ({ queue }) => `Only the connection that declared ${named(queue)} can use it.`,
  InequivalentArgument: ({ key, resource }) => `There is already ${named(resource)}, with another ${code(key)}.`,
  InvalidArgument: ({ key, complaint }) => complain(key, complaint),
  ArgumentOfOtherQueueType: ({ key, queueType }) => `A ${queueType} queue cannot have ${code(key)}.`,
  ArgumentNotAName: ({ key }) => `${code(key)} must be a name, in quotes.`,
  ClassicOnlyProperty: ({ property }) => `Only a classic queue can be ${property.replace('-owner', '')}.`,
  UnknownQueueType: ({ queueType }) => `${code(queueType)} is no type of queue. Choose classic, quorum or stream.`,
  SegmentSizeTooLarge: () => 'A segment of a stream can be 3 GB at most.',
  InvalidFilterSize: () => 'The size of a stream’s filter must be from 16 to 255.',
  EmptyExchangeType: () => 'An exchange needs a type.',
  UnknownExchangeType: ({ exchangeType }) => `${code(exchangeType)} is no type of exchange.`,
  DelayedTypeIsDelayed: () => 'A delayed-message exchange must route as another type, such as direct.',
  UnknownDelayedType: () => 'A delayed-message exchange needs an `x-delayed-type`, such as direct.',
  UnknownHashProperty: ({ property }) => `Messages cannot be hashed by ${code(property)}.`,
  HashHeaderAndProperty: () => 'Messages are hashed by a header or by a property, and not by both.',
  WeightNotPositive: () => 'On a consistent-hash exchange, a binding’s key is its weight, and must be more than 0.',
  WeightNotAnInteger: () => 'On a consistent-hash exchange, a binding’s key is its weight, and must be a whole number.',
  UnknownMatchMode: () => '`x-match` must be all, any, all-with-x or any-with-x.',
  MatchModeNotText: () => '`x-match` must be all, any, all-with-x or any-with-x, in quotes.',
  WeightTooLarge: ({ most }) => `A binding’s weight can be ${most.toLocaleString('en')} at most.`,
  TooManyHashes: ({ key, most }) =>
    `In that release a binding key can have ${most} \`#\` at most, and ${code(key)} has more.`,
  RandomBindingHasKey: () => 'A local-random exchange takes only bindings with no key.',
  RandomBindingToExchange: () => 'A local-random exchange can be bound only to queues.',
  RandomBindingToQueueType: () => 'A local-random exchange can be bound only to classic queues.',
  DeprecatedFeature: ({ feature }) => `That release no longer permits ${FEATURES[feature] ?? code(feature)}.`,
  InvalidPolicy: () => 'A policy has settings that do not go together.',
  BodyTooLarge: ({ most }) => `A body can be ${most / 2 ** 20} MiB at most.`,
  InvalidExpiration: ({ complaint }) => complain('expiration', complaint),
  RoutingHeaderNotAnArray: ({ header }) => `The header ${code(header)} must be a list of routing keys.`,
  WrongUserId: ({ user }) => `\`userId\` must be the user who is logged in, ${code(user)}.`,
  NoReplyConsumer: () => 'Direct reply-to needs a consumer on the same channel. Name a queue in `replyTo` instead.',
  AckTimeout: ({ timeout }) => `It held a message for over ${timeout} ms, so the broker closed its channel.`,
  StreamNeedsPrefetch: () => 'A consumer of a stream needs a prefetch of 1 or more.',
  StreamNeedsAcks: () => 'A consumer of a stream must acknowledge its messages itself.',
  PurgeOfStream: () => 'A stream cannot be purged.',
  InvalidVhostName: () => 'A vhost’s name takes 1 to 255 bytes.',
  InvalidPolicyPattern: ({ pattern }) => `${code(pattern)} is not a pattern that a policy can have.`,
  UnknownPolicyTarget: ({ target }) => `A policy cannot apply to ${code(target)}.`,
  InvalidPolicyValue: ({ key, complaint }) => complain(key, complaint),
  UnknownPolicyKeys: ({ keys }) => `A policy cannot set ${keys.map(code).join(', ')}.`,
  EmptyPolicy: () => 'A policy must set something.',
  NotDefinitions: () => 'It is not a definitions file.',
  EntryNotAnObject: () => 'It must be a JSON object.',
  MissingField: ({ key }) => `${code(key)} is missing.`,
  EmptyField: ({ key }) => `${code(key)} is empty.`,
  InvalidField: ({ key }) => `${code(key)} has the wrong kind of value.`,
  TopologyLimit: ({ most }) => `A broker can have ${most.toLocaleString('en')} queues, exchanges and bindings at most.`,
  NoMemoryToDeclare: () => 'The broker has no memory left. Purge a queue, or restart.',
  Blocked: ({ alarm }) =>
    `Publishers are blocked until the broker has more ${alarm === 'disk' ? 'disk space' : 'memory'}.`,
  QueueFull: ({ queue }) => `A message was refused, as ${named(queue)} is full.`,
  LoginRefused: ({ user }) => `${code(user)} could not log in. Check the user and the password.`,
  AuthenticationFailed: ({ user }) => `${code(user)} could not log in. Check the user and the password.`,
  VhostNotPermitted: ({ vhost, user }) => `${code(user)} has no permissions in the vhost ${code(vhost)}.`,
  TopicNotPermitted: ({ user, key }) => `The topic permissions of ${code(user)} do not allow the key ${code(key)}.`,
  NoUser: ({ user }) => `There is no user named ${code(user)}.`,
  UnknownDeliveryTag: () => 'Acknowledge each message once, on the channel that delivered it.',
  DeliveredOnOtherChannel: () => 'Acknowledge each message once, on the channel that delivered it.',
  FrameMaxOutOfRange: ({ least }) => `The client’s \`frameMax\` is out of range. It must be at least ${least}.`,
  QueueLimit: ({ most }) => `The vhost has reached its limit on queues, which is ${most}.`,
  VhostConnectionLimit: ({ most }) => `The vhost has reached its limit on connections, which is ${most}.`,
  UserConnectionLimit: ({ user, most }) => `${code(user)} has reached their limit on connections, which is ${most}.`,
  UserChannelLimit: ({ user, most }) => `${code(user)} has reached their limit on channels, which is ${most}.`,
  NeverDied: () => 'A message has no `x-death` header to say where it came from.',
  TooMuchUnacked: () => 'It holds more unacknowledged messages than the broker has memory for.',
};
