<script lang="ts">
  import type { JsonObject } from 'leveret';
  import { DEAD_LETTER } from '../design/edits.ts';
  import { number, parse } from '../design/parse.ts';
  import type { QueueSpec } from '../design/schema.ts';
  import { nameOf } from '../text/format.ts';
  import { t } from '../text/language.ts';
  import Field from './Field.svelte';
  import { flag, optional, plain, reference, slotsOf, table, type Update } from './fields.ts';

  interface Props {
    spec: QueueSpec;
    update: Update<QueueSpec>;
    exchanges: string[];
    /** What its policies say, which holds where an argument is left empty. */
    policy: JsonObject;
    /** Whether the release has delayed retry. */
    canRetry: boolean;
    /** It is to be declared on a running broker, where no connection could own it. */
    isNew?: boolean;
  }

  const { spec, update, exchanges, policy, canRetry, isNew }: Props = $props();
  const { own, entry } = slotsOf(
    () => spec,
    (change) => update(change),
  );
  const argument = (key: string) => entry('arguments', key);
  const inherited = (key: string) => (key in policy ? t().byPolicy(nameOf(String(policy[key]))) : undefined);
  const setting = (key: string, isText = false) => ({
    ...optional(argument(`x-${key}`), isText),
    placeholder: inherited(key),
  });
  /** RabbitMQ takes anything for these, and silently ignores what is not a whole number. */
  const unchecked = (key: string, least: number) => ({
    ...setting(key),
    onchange(typed: string) {
      const value = typed.trim() === '' ? undefined : parse(number(least, 2 ** 31 - 1, true), Number(typed));
      argument(`x-${key}`).set(value);
    },
  });
  const overflows = $derived([...('overflow' in policy ? ['drop-head'] : []), 'reject-publish', 'reject-publish-dlx']);
  const words = $derived(t().fields);
  const type = $derived(String(spec.arguments['x-queue-type'] ?? 'classic'));
  const singleActive = $derived(argument('x-single-active-consumer'));
</script>

{#if !isNew}
  <p class="hint">{t().redeclares}</p>
{/if}
<div class="pairs">
  <Field
    label={words.type}
    options={plain('classic', 'quorum', 'stream')}
    {...optional(argument('x-queue-type'))}
    value={type}
  />
  <Field label={words.ttl} {...setting('message-ttl')} />
  <Field label={words.maxLength} {...setting('max-length')} />
  <Field
    label={words.overflow}
    options={[['', inherited('overflow') ?? 'drop-head'], ...plain(...overflows)]}
    value={overflows.find((each) => each === spec.arguments['x-overflow']) ?? ''}
    onchange={(overflow) => argument('x-overflow').set(overflow || undefined)}
  />
</div>
<Field
  label={words.deadLetter}
  {...reference(argument(DEAD_LETTER), exchanges, undefined, inherited('dead-letter-exchange'))}
/>
<Field label={words.deadLetterKey} wraps {...setting('dead-letter-routing-key', true)} />
{#if canRetry && type === 'quorum'}
  <Field
    label={words.retryType}
    options={[['', inherited('delayed-retry-type') ?? t().none], ...Object.entries(t().retryTypes)]}
    {...optional(argument('x-delayed-retry-type'))}
  />
  <div class="pairs">
    <Field label={words.retryMin} {...unchecked('delayed-retry-min', 1)} />
    <Field label={words.retryMax} {...unchecked('delayed-retry-max', 1)} />
  </div>
{/if}
<details>
  <summary>{t().moreSettings}</summary>
  <div class="stack">
    <div class="pairs">
      <Field label={words.maxPriority} {...optional(argument('x-max-priority'))} />
      <Field label={words.maxBytes} {...setting('max-length-bytes')} />
      <Field label={words.deliveryLimit} {...unchecked('delivery-limit', -1)} />
      <Field label={words.expires} {...setting('expires')} />
      <Field label={words.maxAge} {...setting('max-age', true)} />
    </div>
    <Field
      label={words.singleActive}
      value={singleActive.value === true}
      onchange={(_, isOn) => singleActive.set(isOn || undefined)}
    />
    <Field label={words.durable} {...flag(own('durable'))} />
    <Field label={words.autoDelete} {...flag(own('autoDelete'))} />
    {#if !isNew}
      <Field label={words.exclusive} {...flag(own('exclusive'))} />
    {/if}
    <Field label={words.arguments} {...table(own('arguments'))} />
  </div>
</details>
