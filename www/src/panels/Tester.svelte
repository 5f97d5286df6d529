<!-- Asks the broker where a message would go, and publishes it if the user wants. -->
<script lang="ts">
  import Check from '@lucide/svelte/icons/check';
  import X from '@lucide/svelte/icons/x';
  import type { JsonObject } from 'leveret';
  import { untrack } from 'svelte';
  import { isBuiltIn } from '../design/schema.ts';
  import Field from '../forms/Field.svelte';
  import { parseTable } from '../forms/fields.ts';
  import { getWorkspace } from '../state/context.ts';
  import type { View } from '../state/view.svelte.ts';
  import { messageOf, nameOf } from '../text/format.ts';
  import { t } from '../text/language.ts';
  import Prose from './Prose.svelte';

  const MAX_STEPS = 40;

  const { view }: { view: View } = $props();
  const workspace = getWorkspace();
  let chosen = $state<string>();
  let routingKey = $state('');
  /** Undefined while what is typed is not a table. */
  let headers = $state.raw<JsonObject | undefined>({});
  let body = $state('hello');
  let error = $state<string>();

  /** Those in the graph, and the default exchange, which can reach any queue. */
  const exchanges = $derived.by(() => {
    void view.shape;
    const nodes = untrack(() => [...view.whole.nodes.values()]);
    return [
      ...nodes
        .filter(({ kind }) => kind === 'exchange')
        .map(({ name }) => name)
        .filter(Boolean),
      '',
    ];
  });
  const exchange = $derived(
    exchanges.find((name) => name === chosen) ?? exchanges.find((name) => !isBuiltIn(name)) ?? exchanges[0] ?? '',
  );
  const message = $derived(headers && { exchange, routingKey, headers });
  const steps = $derived(
    view.explanation?.steps.toSorted((one, other) => Number(other.matched) - Number(one.matched)) ?? [],
  );

  $effect(() => {
    const selected = view.selection?.type === 'node' ? view.selection.id : '';
    const node = untrack(() => view.whole.nodes.get(selected));
    if (node?.kind === 'exchange') chosen = node.name;
  });

  $effect(() => {
    void [view.shape, workspace.work];
    const isAsked = message && (routingKey !== '' || Object.keys(message.headers).length > 0);
    try {
      view.explanation = isAsked ? view.source.explain?.(message) : undefined;
      error = undefined;
    } catch (thrown) {
      view.explanation = undefined;
      error = messageOf(thrown);
    }
  });

  async function publish() {
    try {
      await view.act(() => message && view.source.publish?.(message, body));
      error = undefined;
    } catch (thrown) {
      error = messageOf(thrown);
    }
  }
</script>

<section class="stack" aria-label={t().tester}>
  <h2>{t().tester}</h2>
  <Field
    label={t().fields.routingKey}
    value=""
    placeholder={t().testerHint}
    isEager
    onchange={(typed) => (routingKey = typed)}
  />
  <div class="pairs">
    <Field
      label={t().kinds.exchange}
      value={exchange}
      options={exchanges.map((name) => [name, nameOf(name)])}
      onchange={(name) => (chosen = name)}
    />
    <Field
      label={t().fields.headers}
      value=""
      placeholder={'{ }'}
      isEager
      onchange={(typed) => {
        headers = undefined;
        headers = parseTable(typed);
      }}
    />
  </div>
  {#if error}
    <p class="error" role="alert">{error}</p>
  {/if}
  {#if view.explanation}
    <h3 aria-live="polite">{t().reaches(view.explanation.queues.length)}</h3>
    <ul class="stack">
      {#each steps.slice(0, MAX_STEPS) as { matched, destination, exchange, reason }}
        {const Mark = $derived(matched ? Check : X)}
        <li>
          <Mark
            size={15}
            color="var(--{matched ? 'consumer' : 'danger'})"
            role="img"
            aria-label={matched ? t().matched : t().unmatched}
          />
          <p>
            <b>{nameOf(destination ?? exchange)}:</b> <span lang="en"><Prose text={reason} /></span>
          </p>
        </li>
      {/each}
    </ul>
    {#if steps.length > MAX_STEPS}
      <p class="hint">{t().more(steps.length - MAX_STEPS)}</p>
    {/if}
  {/if}
  <div class="send">
    <Field label={t().fields.body} value="hello" isEager onchange={(typed) => (body = typed)} />
    <button type="button" class="button" disabled={!message} onclick={publish}>{t().publish}</button>
  </div>
</section>

<style>
  ul {
    gap: 6px;
  }

  li {
    display: grid;
    grid-template-columns: auto minmax(0, 1fr);
    gap: 6px;
    font-size: 12.5px;
    overflow-wrap: anywhere;

    span {
      color: var(--muted);
    }
  }

  .send {
    display: grid;
    grid-template-columns: minmax(0, 1fr) auto;
    gap: 10px;
    align-items: end;
  }
</style>
