<script lang="ts">
  import { ALTERNATE, put } from '../design/edits.ts';
  import type { ExchangeSpec } from '../design/schema.ts';
  import { nameOf } from '../text/format.ts';
  import { t } from '../text/language.ts';
  import Field from './Field.svelte';
  import { flag, optional, plain, reference, slotsOf, table, type Update } from './fields.ts';

  const TYPES = ['direct', 'fanout', 'topic', 'headers', 'x-consistent-hash'];
  const RARE_TYPES = ['x-modulus-hash', 'x-local-random'];
  const DELAYED = 'x-delayed-message';

  interface Props {
    spec: ExchangeSpec;
    update: Update<ExchangeSpec>;
    exchanges: string[];
    /** The alternate exchange that a policy gives it. */
    inherited?: string;
  }

  const { spec, update, exchanges, inherited }: Props = $props();
  const { own, entry } = slotsOf(
    () => spec,
    (change) => update(change),
  );
  const words = $derived(t().fields);

  function setType(type: string) {
    update((exchange) => {
      put(exchange.arguments, 'x-delayed-type', type === DELAYED ? exchange.type : undefined);
      exchange.type = type;
    });
  }
</script>

<Field label={words.type} value={spec.type} options={plain(...TYPES, DELAYED, ...RARE_TYPES)} onchange={setType} />
{#if spec.type === DELAYED}
  <Field label={words.delayedType} options={plain(...TYPES)} {...optional(entry('arguments', 'x-delayed-type'))} />
{/if}
<Field
  label={words.alternate}
  {...reference(
    entry('arguments', ALTERNATE),
    exchanges.filter((name) => name && name !== spec.name),
    undefined,
    inherited === undefined ? undefined : t().byPolicy(nameOf(inherited)),
  )}
/>
<details>
  <summary>{t().moreSettings}</summary>
  <div class="stack">
    <Field label={words.durable} {...flag(own('durable'))} />
    <Field label={words.autoDelete} {...flag(own('autoDelete'))} />
    <Field label={words.internal} {...flag(own('internal'))} />
    <Field label={words.arguments} {...table(own('arguments'))} />
  </div>
</details>
