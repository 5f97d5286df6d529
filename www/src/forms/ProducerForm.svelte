<script lang="ts">
  import type { ProducerSpec } from '../design/schema.ts';
  import { t } from '../text/language.ts';
  import Field from './Field.svelte';
  import { flag, number, optional, reference, slotsOf, table, text, type Update } from './fields.ts';

  const { spec, update, exchanges }: { spec: ProducerSpec; update: Update<ProducerSpec>; exchanges: string[] } =
    $props();
  const { own, entry } = slotsOf(
    () => spec,
    (change) => update(change),
  );
  const words = $derived(t().fields);
</script>

<Field label={t().kinds.exchange} {...reference(own('exchange'), exchanges, null)} />
<Field label={words.rate} {...number(own('rate'))} />
<Field
  label={words.keys}
  value={spec.keys.join('\n')}
  rows={Math.min(spec.keys.length + 1, 7)}
  onchange={(typed) => own('keys').set(typed.replace(/\n+$/, '').split('\n'))}
/>
<Field label={words.body} rows={2} hint={t().numbering} {...text(own('body'))} />
<Field label={words.headers} {...table(own('headers'))} />
<div class="pairs">
  <Field label={words.priority} {...optional(entry('properties', 'priority'))} />
  <Field label={words.expiration} {...optional(entry('properties', 'expiration'))} />
</div>
<Field label={words.properties} {...table(own('properties'))} placeholder={'{ "contentType": "text/plain" }'} />
<Field label={words.mandatory} {...flag(own('mandatory'))} />
