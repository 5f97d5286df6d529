<script lang="ts">
  import { BEHAVIOURS, type ConsumerSpec, type QueueSpec } from '../design/schema.ts';
  import { t } from '../text/language.ts';
  import Field from './Field.svelte';
  import { flag, number, optional, reference, slotsOf, table, type Update } from './fields.ts';

  interface Props {
    spec: ConsumerSpec;
    update: Update<ConsumerSpec>;
    queues: QueueSpec[];
    subscribe: (queue: string | null) => void;
  }

  const { spec, update, queues, subscribe }: Props = $props();
  const { own, entry } = slotsOf(
    () => spec,
    (change) => update(change),
  );
  const words = $derived(t().fields);
  const isOnStream = $derived(queues.find(({ name }) => name === spec.queue)?.arguments['x-queue-type'] === 'stream');
</script>

<Field
  label={t().kinds.queue}
  isEager
  {...reference(
    { value: spec.queue, set: subscribe },
    queues.map(({ name }) => name),
    null,
  )}
/>
<div class="pairs">
  <Field label={words.workTime} {...number(own('workTime'))} />
  <Field label={words.prefetch} {...number(own('prefetch'))} />
</div>
<Field
  label={words.behaviour}
  value={spec.behaviour}
  options={BEHAVIOURS.map((behaviour) => [behaviour, t().behaviours[behaviour]])}
  onchange={(behaviour) => own('behaviour').set(behaviour as ConsumerSpec['behaviour'])}
/>
{#if spec.behaviour === 'fail' || spec.behaviour === 'crash'}
  <Field label={words.failures} {...number(own('failures'))} />
{/if}
{#if spec.behaviour === 'fail' || spec.behaviour === 'reject'}
  <Field label={words.requeue} {...flag(own('requeue'))} />
{/if}
{#if isOnStream}
  <Field
    label={words.offset}
    placeholder="first, last, next, 0…"
    {...optional(entry('arguments', 'x-stream-offset'))}
  />
{/if}
<details>
  <summary>{t().moreSettings}</summary>
  <div class="stack">
    <div class="pairs">
      <Field label={words.priority} {...optional(entry('arguments', 'x-priority'))} />
      <Field label={words.joinsAfter} {...number(own('joinsAfter'))} />
    </div>
    <Field label={words.arguments} {...table(own('arguments'))} />
  </div>
</details>
