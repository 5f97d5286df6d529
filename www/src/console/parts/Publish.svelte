<!-- Publishes to the one exchange or queue whose page it is on. What came of that stays in sight until the next. -->
<script lang="ts">
  import Send from '@lucide/svelte/icons/send';
  import type { JsonObject } from 'leveret';
  import Field from '../../forms/Field.svelte';
  import { flag, optional, slotsOf, table, text } from '../../forms/fields.ts';
  import { nameOf } from '../../text/format.ts';
  import { t } from '../../text/language.ts';
  import { code } from '../../text/phrases.ts';
  import { exchangeIn } from '../broker/http.ts';
  import { rightsTo } from '../broker/repeat.svelte.ts';
  import { session } from '../broker/session.svelte.ts';
  import { getPlace } from '../place.ts';
  import { w } from '../text/words.ts';
  import Action from './Action.svelte';

  const TEXTS = [
    'content_type',
    'correlation_id',
    'message_id',
    'reply_to',
    'type',
    'app_id',
    'user_id',
    'content_encoding',
    'expiration',
  ];
  const NUMBERS = ['priority', 'timestamp'];

  const { exchange = '', queue, mayDelay }: { exchange?: string; queue?: string; mayDelay?: boolean } = $props();
  const { vhost } = getPlace();
  const rights = rightsTo(vhost, () => exchangeIn(exchange));
  const draft = $state({
    key: '',
    body: '',
    isBase64: false,
    isPersistent: true,
    headers: {} as JsonObject,
    properties: {} as JsonObject,
  });
  const { own, entry } = slotsOf(
    () => draft,
    (change) => change(draft),
  );
  let outcome = $state<'routed' | 'unroutable' | 'unknown'>();
  let sent = $state(0);

  async function run() {
    outcome = undefined;
    const body = {
      routing_key: queue ?? draft.key,
      payload: draft.body,
      payload_encoding: draft.isBase64 ? 'base64' : 'string',
      properties: { ...draft.properties, headers: draft.headers, delivery_mode: draft.isPersistent ? 2 : 1 },
    };
    const response = await session.change('POST', ['exchanges', vhost, exchangeIn(exchange), 'publish'], { body });
    const { routed } = await response.json();
    outcome = routed ? 'routed' : mayDelay ? 'unknown' : 'unroutable';
    sent += Number(routed);
    return undefined;
  }
</script>

<Action
  icon={Send}
  label={t().publish}
  question={w().publish[queue === undefined ? 'toExchange' : 'toQueue'](
    queue === undefined && !exchange ? nameOf('') : code(queue ?? exchange),
    code(vhost),
  )}
  isAllowed={rights.value?.write ?? false}
  onopen={() => ([outcome, sent] = [undefined, 0])}
  {run}
>
  {#if queue === undefined}
    <Field label={t().fields.routingKey} {...text(own('key'))} />
  {/if}
  <Field label={t().fields.body} rows={6} {...text(own('body'))} />
  <div class="pairs">
    <Field label={w().publish.persistent} {...flag(own('isPersistent'))} />
    <Field label={w().publish.base64} {...flag(own('isBase64'))} />
  </div>
  <Field label={t().fields.headers} {...table(own('headers'))} />
  <details>
    <summary>{t().fields.properties}</summary>
    <div class="pairs">
      {#each [...TEXTS, ...NUMBERS] as key (key)}
        <Field label={key} {...optional(entry('properties', key), !NUMBERS.includes(key))} />
      {/each}
    </div>
  </details>
  <div role="status">
    {#if outcome}
      <p class="callout" data-level={outcome === 'routed' ? 'good' : 'advice'}>{w().publish[outcome](sent)}</p>
    {/if}
  </div>
</Action>
