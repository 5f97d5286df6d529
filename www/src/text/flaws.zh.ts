import type { flaws as english } from './flaws.en.ts';

const ENTRIES: Record<string, string> = {
  exchanges: '交换机',
  queues: '队列',
  bindings: '绑定',
  policies: '策略',
  producers: '生产者',
  consumers: '消费者',
  vhosts: '虚拟主机',
  parameters: '参数',
  events: '事件',
  faults: '故障',
};
const UNITS = { bytes: '字节', characters: '个字符', items: '项' };

const figure = (number: number): string => number.toLocaleString('en');

export const flaws: typeof english = {
  expected(expected, key) {
    switch (expected.type) {
      case 'number':
        return `请输入 ${figure(expected.min)} 到 ${figure(expected.max)} 之间的${expected.isWhole ? '整数' : '数字'}。`;
      case 'choice':
        return `请填写以下之一：${expected.choices.join('、')}。`;
      case 'short':
        return `不能超过 ${figure(expected.max)} ${UNITS[expected.unit]}。`;
      case 'name':
        return '名称不能为空。';
      case 'text':
        return '请输入带引号的文本。';
      case 'flag':
        return '请输入 true 或 false。';
      case 'table':
        return '请输入 JSON 对象，例如 {"format": "pdf"}。';
      case 'list':
        return '请输入列表。';
      case 'known':
        return `消息没有 \`${key}\` 这个属性。自定义内容请放在消息头中。`;
      case 'valid':
        return '该项缺失或类型不对。';
    }
  },
  entry: (section, name, number) => {
    const noun = ENTRIES[section] ?? '条目';
    return name === undefined ? `第 ${number} 个${noun}` : `${noun} \`${name}\` `;
  },
  at: (entry, key, text) => `${entry ? `${entry}的 ` : ''}\`${key}\` 有误。${text}`,
  within: (entry, text) => `${entry}有误：${text}`,
  nameTaken: (name) => `名称 \`${name}\` 已被占用。`,
  notInDesign: (name) => `\`${name}\` 不属于此设计。`,
  tooLarge: (megabytes) => `内容超过 ${megabytes} MB。`,
  notJson: (line) => `这不是有效的 JSON${line ? `，请检查第 ${line} 行` : ''}。`,
  'not-utf-8': '文件使用了其他编码（如 UTF-16）。请将它另存为 UTF-8。',
  'no-topology': '其中没有队列、交换机或绑定，不是本页面能显示的定义文件。',
  'no-events': '这份历史记录中没有事件。',
  'cut-link': '链接可能在复制时被截断了。请重新获取。',
  'unknown-example': '没有这个示例。',
  storage: '浏览器的存储空间已满或被禁用。可在“我的设计”中删除一些设计以腾出空间。',
};
