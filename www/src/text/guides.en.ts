import type { Example } from '../design/examples.ts';

/** Text between backticks is shown as code. */
export interface Guide {
  title: string;
  watch: string;
  tries: string[];
}

export const guides: Record<Example, Guide> = {
  simple: {
    title: 'Simple',
    watch:
      'A producer sends messages, a queue holds them, and a consumer takes them one at a time. The default exchange delivers to the queue that the routing key names.',
    tries: [
      'Select `receiver` and set its work time to 3000. The queue fills up.',
      'Then select `hello` to see what is waiting.',
    ],
  },
  work: {
    title: 'Work queue',
    watch:
      'Two teams get the same tasks, each with a 10 ms and a 1,000\u00a0ms worker. With prefetch off, the slow worker is handed every other task and falls behind. With prefetch 1, tasks go to whoever is free.',
    tries: [
      'Set the prefetch of `slow-a` to 1. Its backlog goes to `fast-a`.',
      'Make `slow-b` crash. What it held is requeued, not lost.',
    ],
  },
  pubsub: {
    title: 'Publish/subscribe',
    watch:
      'A fanout exchange copies each message to every queue that is bound to it. Each subscriber has its own queue, and reads at its own pace.',
    tries: [
      'Add a queue, and drag from the ring on `signups` to it.',
      'Delete `mailer`. Its queue fills, and the others carry on.',
    ],
  },
  routing: {
    title: 'Routing',
    watch:
      'Each dot is a message, coloured by its routing key. The `logs` exchange copies it to each queue bound with that key. No queue wants `debug`.',
    tries: [
      'Type `error` as the routing key below, and see which paths light up.',
      'Select the `info` label, and add a binding so that `debug` is no longer dropped.',
      'Pause, then click a dot to read its story.',
    ],
  },
  topics: {
    title: 'Topics',
    watch:
      'A topic exchange matches keys against patterns: `*` stands for one word, and `#` for any number. What matches nothing goes to the alternate exchange.',
    tries: [
      'Type `order.eu` as the routing key below. Why does `europe` miss it?',
      'Change the binding `*.eu.*` to `#.eu.#`, and try again.',
    ],
  },
  headers: {
    title: 'Headers',
    watch:
      'A headers exchange routes by headers, not by key. With `x-match: all` every one must match; with `any`, one is enough. Manuals match neither.',
    tries: ['Select `manuals` and add `"urgent": true` to its headers.', 'Test the headers `{"format": "png"}` below.'],
  },
  rpc: {
    title: 'RPC',
    watch:
      'The caller names a queue in `replyTo`, and marks each request with a `correlationId`. The server sends its answer to that queue, with the same mark.',
    tries: [
      'Pause, and click a request and its reply in the log. Compare their `correlationId`.',
      'Raise the rate of `caller` to 2, then add a second server.',
    ],
  },
  retry: {
    title: 'Retry',
    watch:
      '`bank` rejects some payments. They are dead-lettered to `wait-3s`, where they expire after three seconds and are dead-lettered back for another try.',
    tries: [
      'Skip to the next expiry, with the button under the graph.',
      'Click a dead-lettered message in the log, and read its `x-death` header.',
    ],
  },
  backoff: {
    title: 'Delayed retry',
    watch:
      'In RabbitMQ 4.3 a quorum queue retries by itself. A payment that `bank` rejects waits in `payments`: two seconds, and then four. Others go ahead of it. After its third failure it is dead-lettered.',
    tries: [
      'Click a requeued message in the log, and compare the times in its story.',
      'Select `payments` and set its first delay to 500.',
    ],
  },
  priorities: {
    title: 'Priorities',
    watch:
      'Tickets come faster than `agent` can work. Urgent ones go to the front of the queue, while routine ones wait, and expire after twelve seconds.',
    tries: [
      'Select `tickets` to see the order in which they will leave.',
      'Set the prefetch of `agent` to 0. With nothing waiting, priority does nothing.',
    ],
  },
  stream: {
    title: 'Stream replay',
    watch:
      'A stream keeps its messages after they are read. `follower` sees each new entry. `auditor` joins after six seconds, starts from the first entry, and catches up.',
    tries: ['Select `auditor` and reconnect it, to replay everything.', 'Set its stream offset to 10, or to `last`.'],
  },
};
