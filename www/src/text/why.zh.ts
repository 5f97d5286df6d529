import type { HeaderMiss, Why } from 'leveret';
import { code, type Phrases, say, type ValueType, valueTypeOf } from './phrases.ts';

export const valueTypes: Record<ValueType, string> = {
  text: '文本',
  integer: '整数',
  fraction: '小数',
  flag: '布尔值',
  time: '时间',
  list: '列表',
  table: '对象',
  nothing: '空值',
};

const misses: Phrases<HeaderMiss> = {
  Missing: ({ header }) => `缺少 ${code(header)}`,
  OtherType: ({ header, given, wanted }) =>
    `${code(header)} 在消息中是${valueTypes[valueTypeOf(given)]}，在绑定中却是${valueTypes[valueTypeOf(wanted)]}`,
  OtherValue: ({ header, given, wanted }) => `${code(header)} 是 ${code(given)} 而不是 ${code(wanted)}`,
};

const list = (unmet: HeaderMiss[]): string => unmet.map((miss) => say(misses, miss)).join('；');

export const why: Phrases<Why> = {
  Fanout: () => 'fanout 交换机把消息发给每个绑定',
  SameKey: ({ bound }) => `路由键正是 ${code(bound)}`,
  OtherKey: ({ bound, key }) => `它要求路由键是 ${code(bound)}，而不是 ${code(key)}`,
  WildcardInDirect: ({ bound, key }) => `${code(bound)} 不等于 ${code(key)}：direct 交换机不支持通配符`,
  PatternMatches: ({ pattern }) => `${code(pattern)} 与路由键匹配`,
  OtherWord: ({ pattern, position, wanted, given }) =>
    `${code(pattern)} 要求第 ${position} 个单词是 ${code(wanted)}，而此路由键中是 ${code(given)}`,
  OtherWordCount: ({ pattern, after, takes, orMore, has }) =>
    `${code(pattern)} 要求${after ? `在 ${code(after)} 之后` : ''}${orMore ? '至少' : '恰好'}有 ${takes} 个单词，而此路由键有 ${has} 个`,
  WordsNotFound: ({ pattern, words, atEnd, key }) =>
    `${code(pattern)} 要求路由键${words.length > 1 ? '依次' : ''}包含 ${words.map(code).join('、')}${atEnd ? ' 并以此结尾' : ''}，而此路由键是 ${code(key)}`,
  HeadersMatch: () => '消息头匹配',
  NoHeaderCounts: () => '它要求任意一个消息头匹配，却没有列出可用于匹配的消息头',
  NeedsAnyHeader: ({ unmet }) => `它要求任意一个消息头匹配，但：${list(unmet)}`,
  NeedsAllHeaders: ({ unmet }) => `它要求所有消息头都匹配，但：${list(unmet)}`,
  Chance: () => '每条消息随机选择一个绑定',
  HashesHere: () => '消息的哈希值落在此绑定上',
  HashesElsewhere: () => '消息的哈希值落在另一个绑定上',
  Delayed: ({ delay }) => `按照 \`x-delay\`，它先等待 ${delay} 毫秒`,
  QueueNamedByKey: () => '默认交换机把消息送到与路由键同名的队列',
  NoQueueNamed: ({ key }) => `没有名为 ${code(key)} 的队列`,
  Alternate: () => '没有绑定匹配，而这是备用交换机',
  AlternateMissing: ({ alternate }) => `它的备用交换机 ${code(alternate)} 不存在`,
  NoBindings: () => '它没有任何绑定',
};
