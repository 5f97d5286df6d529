// Refusals and reasons are sentences, in the page's language. RabbitMQ's own text stands only beneath.
import { describe, expect, test } from 'vitest';
import { textOf, usePlayground } from './page.js';
import { linkTo } from './site.js';

const open = usePlayground();

const LANGUAGES = {
  en: {
    labels: { ttl: 'Message TTL (ms)', key: 'Dead-letter key', prefetch: 'Prefetch (0 is off)', headers: 'Headers' },
    ttl: 'must be a whole number of milliseconds, such as 5000',
    key: 'needs a dead-letter exchange',
    prefetch: 'Write a whole number from 0 to 65,535.',
    type: 'v is a whole number in the message, and text in the binding',
    file: 'In queue 1: x-max-length cannot be negative.',
    link: 'It may have been cut short',
  },
  zh: {
    labels: { ttl: '消息 TTL（毫秒）', key: '死信路由键', prefetch: '预取数（0 为不限）', headers: '消息头' },
    ttl: '必须是以毫秒为单位的整数',
    key: '请先选择死信交换机',
    prefetch: '请输入 0 到 65,535 之间的整数。',
    type: 'v 在消息中是整数，在绑定中却是文本',
    file: '第 1 个队列有误：x-max-length 不能是负数。',
    link: '链接可能在复制时被截断了',
  },
};

describe.each(Object.entries(LANGUAGES))('in %s', (locale, { labels, ...words }) => {
  test('a field, a file and a link say what is wrong', async () => {
    const app = await open('', { locale });
    const errors = app.alert.locator('.error');
    await app.edit('alerts', { [labels.ttl]: '5s', [labels.key]: 'dead' });
    await textOf(errors.first()).toContain(words.ttl);
    await textOf(errors.last()).toContain(words.key);
    await textOf(app.alert.locator('.reply')).toContain('routing_key_but_no_dlx_defined');
    await app.edit('pager', { [labels.prefetch]: -1 });
    await textOf(errors).toBe(words.prefetch);
    await app.card('app').click();
    await app.drop({ queues: [{ name: 'q', arguments: { 'x-max-length': -1 } }] });
    await textOf(errors).toBe(words.file);
    await app.page.goto(`${app.url}#design=a`);
    await textOf(errors).toContain(words.link);
  });

  test('a header of the wrong type is explained', async () => {
    const bindings = [{ source: 'amq.headers', destination: 'q', arguments: { v: '1' } }];
    const app = await open(linkTo({ queues: [{ name: 'q' }], bindings }), { locale });
    await app.card('q').waitFor();
    await app.page.getByLabel(labels.headers, { exact: true }).fill('{"v": 1}');
    await textOf(app.page.locator('.why')).toContain(words.type);
  });
});

test('in Chinese, every binding of a topic exchange is explained in Chinese', async () => {
  const app = await open('#example=topics', { locale: 'zh' });
  await app.card('europe').waitFor();
  await app.page.getByLabel('路由键').fill('order.eu');
  await textOf(app.page.locator('.why')).toMatch(/与路由键匹配.*恰好有 3 个单词，而此路由键有 2 个/);
  expect((await app.page.locator('.why').allTextContents()).join().replace('order.#', '')).not.toMatch(/[a-z]{4}/);
});

test('a delay that RabbitMQ would silently ignore is refused', async () => {
  const app = await open('#example=backoff');
  await app.edit('payments', { 'First delay (ms)': '5s' });
  await textOf(app.alert).toContain('Write a whole number from 1');
});
