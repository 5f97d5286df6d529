<script lang="ts">
  import type { Spec } from '../design/edits.ts';
  import { type Kind, nodeId } from '../design/kinds.ts';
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

  const { view, node }: { view: View; node: Node } = $props();
  const workspace = getWorkspace();
  const kind = $derived(node.kind);
  const name = $derived(node.name);
  const info = $derived('info' in node ? node.info : undefined);
  const spec = $derived(workspace.simulation && workspace.parts.find(kind, name));
  const exchanges = $derived([
    ...workspace.parts.all('exchanges').map((each) => each.name),
    '',
    'amq.direct',
    'amq.fanout',
    'amq.topic',
    'amq.headers',
  ]);

  /** The props of the form for one kind of node. */
  function form<K extends Kind>(of: K): { spec: Spec<K>; update: Update<Spec<K>> } {
    return { spec: spec as Spec<K>, update: (change) => workspace.edit((editor) => change(editor.get(of, name))) };
  }

  function rename(to: string) {
    const ref = { kind, name };
    workspace.edit((editor) => editor.rename(ref, to));
    view.selection = { type: 'node', id: nodeId(ref.kind, to) };
  }
</script>

<Inspector title="{t().kinds[kind]} {nameOf(name)}">
  {#snippet sign()}
    <Icon {kind} size={17} />
  {/snippet}
  {#if node.problem}
    <p class="error">{node.problem}</p>
  {/if}
  {#if kind === 'queue'}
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
  {#if spec}
    <Field label={t().fields.name} value={name} onchange={rename} />
    {#if kind === 'producer'}
      <ProducerForm {...form(kind)} {exchanges} />
    {:else if kind === 'exchange'}
      <ExchangeForm {...form(kind)} {exchanges} />
    {:else if kind === 'queue'}
      <QueueForm {...form(kind)} {exchanges} />
    {:else}
      <ConsumerForm {...form(kind)} queues={workspace.parts.all('queues')} />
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
  {:else}
    <p class="hint">{summaryOf(node)}</p>
  {/if}
  {#if info?.policy}
    <Facts
      facts={[
        [t().fields.policy, info.policy],
        ...Object.entries('policyDefinition' in info ? info.policyDefinition : {}),
      ]}
    />
  {/if}
  <Connections {view} id={node.id} />
</Inspector>
