<script lang="ts">
  import { ALTERNATE, BUILT_IN, DEAD_LETTER, type Spec } from '../design/edits.ts';
  import type { Kind } from '../design/kinds.ts';
  import { active } from '../design/schema.ts';
  import ConsumerForm from '../forms/ConsumerForm.svelte';
  import ExchangeForm from '../forms/ExchangeForm.svelte';
  import Field from '../forms/Field.svelte';
  import type { Update } from '../forms/fields.ts';
  import ProducerForm from '../forms/ProducerForm.svelte';
  import QueueForm from '../forms/QueueForm.svelte';
  import Icon from '../graph/Icon.svelte';
  import { summaryOf } from '../graph/summary.ts';
  import type { Node } from '../sources/nodes.ts';
  import { getWorkspace } from '../state/context.ts';
  import type { View } from '../state/view.svelte.ts';
  import { nameOf } from '../text/format.ts';
  import { t } from '../text/language.ts';
  import Connections from './Connections.svelte';
  import Facts from './Facts.svelte';
  import Inspector from './Inspector.svelte';
  import Peek from './Peek.svelte';
  import ProblemText from './ProblemText.svelte';
  import Settings from './Settings.svelte';

  const { view, node }: { view: View; node: Node } = $props();
  const workspace = getWorkspace();
  const kind = $derived(node.kind);
  const name = $derived(node.name);
  const info = $derived('info' in node ? node.info : undefined);
  const absence = $derived(node.absence);
  const spec = $derived(workspace.simulation && absence !== 'inert' && workspace.parts.find(kind, name));
  /** As the topology has it, which holds still while counts change. */
  const declared = $derived(view.topology.nodes.get(node.id));
  const problems = $derived(view.problems.filter((problem) => problem.node === node.id));
  const exchanges = $derived([...active(workspace.parts.all('exchanges')).map((each) => each.name), ...BUILT_IN]);

  /** A queue's name and its dead-letter exchange are part of its declaration. */
  const renameHint = $derived.by(() => {
    if (kind === 'queue') return t().renameEmpties;
    const feeders = workspace.parts.all('queues').filter((queue) => queue.arguments[DEAD_LETTER] === name);
    return kind === 'exchange' && feeders.length > 0 ? t().renameEmptiesOthers(feeders.length) : undefined;
  });

  /** The props of the form for one kind of node. */
  function form<K extends Kind>(of: K): { spec: Spec<K>; update: Update<Spec<K>> } {
    return { spec: spec as Spec<K>, update: (change) => workspace.edit((editor) => change(editor.get(of, name))) };
  }
</script>

<Inspector title={t().kinds[kind]} name={nameOf(name)}>
  {#snippet sign()}
    <Icon {kind} size={17} />
  {/snippet}
  {#if absence}
    <p class="error">{t().whyAbsent[absence]}</p>
    {#if spec}
      <button type="button" class="button" onclick={() => view.act(() => workspace.simulation?.revive())}>
        {t().revive}
      </button>
    {/if}
  {:else if kind === 'queue'}
    <Peek {view} queue={name} />
  {:else if spec && kind === 'producer'}
    <button
      type="button"
      class="button primary"
      disabled={form('producer').spec.exchange === null}
      onclick={() => view.act(() => workspace.simulation?.sendOnce(name))}
    >
      {t().sendOnce}
    </button>
  {:else if spec && kind === 'consumer'}
    <button
      type="button"
      class="button"
      disabled={form('consumer').spec.queue === null}
      onclick={() => view.act(() => workspace.simulation?.reconnect(name))}
    >
      {t().reconnect}
    </button>
  {/if}
  {#each problems as problem}
    <ProblemText {problem} />
  {/each}
  {#if declared?.kind === 'queue' && declared.info}
    <Settings info={declared.info} />
  {/if}
  {#if spec}
    <Field
      label={t().fields.name}
      value={name}
      hint={renameHint}
      wraps
      onchange={(to) => workspace.rename({ kind, name }, to)}
    />
    {#if kind === 'producer'}
      <ProducerForm {...form(kind)} {exchanges} />
    {:else if kind === 'exchange'}
      {const given = $derived(
        declared?.kind === 'exchange' && !(ALTERNATE in form(kind).spec.arguments) ? declared.alternate : null,
      )}
      <ExchangeForm {...form(kind)} {exchanges} inherited={given ?? undefined} />
    {:else if kind === 'queue'}
      <QueueForm
        {...form(kind)}
        {exchanges}
        canRetry={workspace.work.design.rabbitmq === '4.3'}
        policy={(declared?.kind === 'queue' && declared.info?.policyDefinition) || {}}
      />
    {:else}
      <ConsumerForm
        {...form(kind)}
        queues={active(workspace.parts.all('queues'))}
        subscribe={(queue) => workspace.edit((editor) => editor.subscribe(name, queue))}
      />
    {/if}
  {:else if info}
    <Facts
      facts={[
        [t().fields.type, info.type],
        [t().fields.durable, info.durable],
        [t().fields.autoDelete, info.autoDelete],
        ...Object.entries(info.arguments),
      ]}
    />
  {:else if !absence}
    <p class="hint">{summaryOf(node)}</p>
  {/if}
  {#if kind === 'exchange' && info?.policy}
    <Facts facts={[[t().fields.policy, info.policy]]} />
  {/if}
  <Connections {view} id={node.id} />
</Inspector>
