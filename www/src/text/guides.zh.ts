import type { guides as english } from './guides.en.ts';

export const guides: typeof english = {
  simple: {
    title: '简单队列',
    watch: '生产者发送消息，队列保存消息，消费者逐条取走。默认交换机把消息送到与路由键同名的队列。',
    tries: ['选中 `receiver`，把处理时间改为 3000，队列就会开始积压。', '再选中 `hello`，看看哪些消息在等待。'],
  },
  work: {
    title: '工作队列',
    watch:
      '两组工作者收到相同的任务，每组各有一个 10 毫秒和一个 1,000 毫秒的工作者。不限预取时，慢的一方照样分到一半任务，越积越多；预取为 1 时，谁空闲任务就给谁。',
    tries: [
      '把 `slow-a` 的预取数改为 1，积压的任务会转给 `fast-a`。',
      '让 `slow-b` 崩溃：它手里的消息会重新入队，不会丢失。',
    ],
  },
  pubsub: {
    title: '发布/订阅',
    watch: 'fanout 交换机把每条消息复制到所有绑定的队列。每个订阅者都有自己的队列，按自己的节奏读取。',
    tries: ['添加一个队列，从 `signups` 的圆环拖到它上面。', '删除 `mailer`：它的队列开始积压，其他队列不受影响。'],
  },
  routing: {
    title: '路由',
    watch:
      '每个圆点是一条消息，颜色代表路由键。交换机 `logs` 把它复制到所有用该键绑定的队列。没有队列绑定 `debug`，所以这些消息被丢弃。',
    tries: [
      '在下方的路由键中输入 `error`，看看哪些路径亮起。',
      '选中 `info` 标签，为 `debug` 添加一个绑定。',
      '暂停后点击一个圆点，查看它的经历。',
    ],
  },
  topics: {
    title: '主题',
    watch: 'topic 交换机按模式匹配路由键：`*` 代表一个单词，`#` 代表任意个单词。都不匹配的消息会交给备用交换机。',
    tries: ['在下方的路由键中输入 `order.eu`。为什么 `europe` 收不到？', '把绑定 `*.eu.*` 改为 `#.eu.#`，再试一次。'],
  },
  headers: {
    title: '消息头',
    watch:
      'headers 交换机不看路由键，只看消息头。`x-match: all` 要求全部匹配，`any` 只需匹配一个。manuals 的消息与两个绑定都不匹配。',
    tries: ['选中 `manuals`，在消息头中加入 `"urgent": true`。', '在下方测试消息头 `{"format": "png"}`。'],
  },
  rpc: {
    title: 'RPC',
    watch:
      '调用方在 `replyTo` 中指定回复队列，并给每个请求标上 `correlationId`。服务端把带有相同标记的回复发到该队列。',
    tries: [
      '暂停，在日志中点击一个请求和它的回复，比较两者的 `correlationId`。',
      '把 `caller` 的速率提高到 2，再添加一个服务端。',
    ],
  },
  retry: {
    title: '死信重试',
    watch: '`bank` 会拒绝一部分付款。它们作为死信进入 `wait-3s`，三秒后过期，再次作为死信回到原队列重试。',
    tries: ['用图下方的按钮跳到下一次过期。', '在日志中点击一条死信，查看它的 `x-death` 消息头。'],
  },
  backoff: {
    title: '延迟重试',
    watch:
      '在 RabbitMQ 4.3 中，quorum 队列可以自行重试。被 `bank` 拒绝的付款留在 `payments` 中等待：先等两秒，再等四秒，其他消息可以先行。第三次失败后成为死信。',
    tries: ['在日志中点击一条重新入队的消息，比较它经历中的各个时间。', '选中 `payments`，把首次延迟改为 500。'],
  },
  priorities: {
    title: '优先级',
    watch: '工单来得比 `agent` 处理得快。紧急工单排到队首，普通工单只能等待，十二秒后过期。',
    tries: ['选中 `tickets`，查看消息出队的顺序。', '把 `agent` 的预取数改为 0：没有消息排队时，优先级不起作用。'],
  },
  stream: {
    title: '流回放',
    watch: '流中的消息被读取后仍然保留。`follower` 只读新记录；`auditor` 六秒后加入，从第一条读起，直到追上进度。',
    tries: ['选中 `auditor` 并重新连接，从头回放。', '把它的流偏移量改为 10 或 `last`。'],
  },
};
