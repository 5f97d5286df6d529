<script lang="ts">
  import { DEAD_LETTER, DEAD_LETTER_KEY } from '../design/edits.ts';
  import type { QueueSpec } from '../design/schema.ts';
  import { t } from '../text/language.ts';
  import Field from './Field.svelte';
  import { flag, optional, plain, reference, slotsOf, table, type Update } from './fields.ts';

  const { spec, update, exchanges }: { spec: QueueSpec; update: Update<QueueSpec>; exchanges: string[] } = $props();
  const { own, entry } = slotsOf(
    () => spec,
    (change) => update(change),
  );
  const argument = (key: string) => entry('arguments', key);
  const words = $derived(t().fields);
  const type = $derived(String(spec.arguments['x-queue-type'] ?? 'classic'));
  const singleActive = $derived(argument('x-single-active-consumer'));
</script>

<div class="pairs">
  <Field
    label={words.type}
    options={plain('classic', 'quorum', 'stream')}
    {...optional(argument('x-queue-type'))}
    value={type}
  />
  <Field label={words.ttl} {...optional(argument('x-message-ttl'))} />
  <Field label={words.maxLength} {...optional(argument('x-max-length'))} />
  <Field
    label={words.overflow}
    options={plain('drop-head', 'reject-publish', 'reject-publish-dlx')}
    value={String(spec.arguments['x-overflow'] ?? 'drop-head')}
    onchange={(overflow) => argument('x-overflow').set(overflow === 'drop-head' ? undefined : overflow)}
  />
  <Field label={words.deadLetter} {...reference(argument(DEAD_LETTER), exchanges, undefined)} />
  <Field label={words.deadLetterKey} {...optional(argument(DEAD_LETTER_KEY), true)} />
</div>
<details>
  <summary>{t().moreSettings}</summary>
  <div class="stack">
    <div class="pairs">
      <Field label={words.maxPriority} {...optional(argument('x-max-priority'))} />
      <Field label={words.maxBytes} {...optional(argument('x-max-length-bytes'))} />
      <Field label={words.deliveryLimit} {...optional(argument('x-delivery-limit'))} />
      <Field label={words.expires} {...optional(argument('x-expires'))} />
      <Field label={words.maxAge} {...optional(argument('x-max-age'), true)} />
    </div>
    <Field
      label={words.singleActive}
      value={singleActive.value === true}
      onchange={(_, isOn) => singleActive.set(isOn || undefined)}
    />
    <Field label={words.durable} {...flag(own('durable'))} />
    <Field label={words.autoDelete} {...flag(own('autoDelete'))} />
    <Field label={words.exclusive} {...flag(own('exclusive'))} />
    <Field label={words.arguments} {...table(own('arguments'))} />
  </div>
</details>
<p class="hint">{t().redeclares}</p>
