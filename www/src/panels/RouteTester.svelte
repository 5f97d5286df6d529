<!-- Asks the broker where a message would go, and publishes it if the user wants. -->
<script lang="ts">
  import type { JsonObject } from 'leveret';
  import { untrack } from 'svelte';
  import { isBuiltIn } from '../design/schema.ts';
  import Failure from '../forms/Failure.svelte';
  import Field from '../forms/Field.svelte';
  import { parseTable } from '../forms/fields.ts';
  import { nameIn } from '../sources/nodes.ts';
  import type { Explained } from '../sources/source.ts';
  import { getWorkspace } from '../state/context.ts';
  import { hubOf } from '../state/scope.ts';
  import type { View } from '../state/view.svelte.ts';
  import { nameOf } from '../text/format.ts';
  import { t } from '../text/language.ts';
  import Reasons from './Reasons.svelte';

  const { view }: { view: View } = $props();
  const workspace = getWorkspace();
  let chosen = $state<string>();
  let routingKey = $state('');
  /** Undefined while what is typed is not a table. */
  let headers = $state.raw<JsonObject | undefined>({});
  let body = $state('hello');
  let refusal = $state.raw<unknown>();

  /** Those in the graph, and the default exchange, which can reach any queue. */
  const exchanges = $derived([
    ...[...view.topology.nodes.values()].flatMap(({ kind, name, absence }) =>
      kind === 'exchange' && name && !absence ? [name] : [],
    ),
    '',
  ]);
  const usual = $derived.by(() => {
    const hub = view.isLarge ? hubOf(view.topology) : undefined;
    return hub ? nameIn(hub) : (exchanges.find((name) => !isBuiltIn(name)) ?? exchanges[0] ?? '');
  });
  const exchange = $derived(exchanges.find((name) => name === chosen) ?? usual);
  const message = $derived(headers && { exchange, routingKey, headers });

  const answer = $derived.by((): { explained?: Explained; error?: unknown } => {
    void [view.topology, workspace.work];
    // A live broker's whole topology is copied for each answer, so it waits to be asked.
    if (!message || !(view.isAsking || view.source.clock)) return {};
    try {
      return { explained: view.source.explain?.(message) };
    } catch (error) {
      return { error };
    }
  });

  $effect(() => {
    const { explained } = answer;
    view.explanation =
      view.isAsking && explained ? { queues: explained.queues, steps: explained.steps, exchange } : undefined;
  });

  // Following the selection in the middle of a question would pull the path from under the mouse.
  $effect(() => {
    const selected = view.selection?.type === 'node' ? view.selection.id : '';
    untrack(() => {
      const node = view.topology.nodes.get(selected);
      if (node?.kind === 'exchange' && !(view.isAsking && view.isLarge)) chosen = node.name;
    });
  });

  function ask(change: () => void) {
    [view.isAsking, refusal] = [true, undefined];
    change();
  }

  function setHeaders(typed: string) {
    headers = undefined;
    headers = parseTable(typed);
  }

  function publish() {
    try {
      view.act(() => message && view.source.publish?.(message, body));
      refusal = undefined;
    } catch (thrown) {
      refusal = thrown;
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
    wraps
    onchange={(typed) => ask(() => (routingKey = typed))}
  />
  <Field
    label={t().kinds.exchange}
    value={exchange}
    options={exchanges.map((name) => [name, nameOf(name)])}
    isEager
    onchange={(name) => ask(() => (chosen = name))}
  />
  <Field
    label={t().fields.headers}
    value=""
    placeholder={'{ }'}
    isEager
    onchange={(typed) => ask(() => setHeaders(typed))}
  />
  {#if view.source.publish}
    <div class="send">
      <Field label={t().fields.body} value="hello" isEager onchange={(typed) => (body = typed)} />
      <button type="button" class="button" disabled={!message} onclick={publish}>{t().publish}</button>
    </div>
  {/if}
  {#if refusal ?? (view.isAsking && answer.error)}
    <Failure role="alert" error={refusal ?? answer.error} />
  {/if}
  {#if answer.explained}
    <div class="row">
      <h3 class="grow" aria-live="polite">{t().reaches(answer.explained.queues.length, routingKey === '')}</h3>
      <button
        type="button"
        class="button"
        aria-expanded={view.isAsking}
        onclick={() => (view.isAsking = !view.isAsking)}
      >
        {view.isAsking ? t().hidePath : t().showPath}
      </button>
    </div>
    {#if view.isAsking}
      <Reasons steps={answer.explained.steps} />
    {/if}
  {/if}
</section>

<style>
  .send {
    display: grid;
    grid-template-columns: minmax(0, 1fr) auto;
    gap: 10px;
    align-items: end;
  }
</style>
