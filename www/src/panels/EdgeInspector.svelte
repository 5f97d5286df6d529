<script lang="ts">
  import Minus from '@lucide/svelte/icons/circle-minus';
  import { type Editor, joins, routingOf } from '../design/edits.ts';
  import type { BindingSpec } from '../design/schema.ts';
  import Field from '../forms/Field.svelte';
  import { slotsOf, table, text } from '../forms/fields.ts';
  import IconButton from '../forms/IconButton.svelte';
  import type { ExchangeNode, Node } from '../sources/nodes.ts';
  import { getWorkspace } from '../state/context.ts';
  import type { Edge } from '../state/graph.ts';
  import type { View } from '../state/view.svelte.ts';
  import { nameOf } from '../text/format.ts';
  import { t } from '../text/language.ts';
  import Inspector from './Inspector.svelte';

  const { view, edge }: { view: View; edge: Edge } = $props();
  const workspace = getWorkspace();
  const from = $derived(view.topology.nodes.get(edge.from) as Node);
  const to = $derived(view.topology.nodes.get(edge.to) as Node);
  const info = $derived((from as ExchangeNode).info);
  const type = $derived(info && routingOf(info));

  const bindingsIn = (editor: Editor) => editor.all('bindings').filter((binding) => joins(binding, from, to));
  const bindings = $derived(bindingsIn(workspace.parts));
  const change = (index: number, action: (binding: BindingSpec, editor: Editor) => void) =>
    workspace.edit((editor) => action(bindingsIn(editor)[index] as BindingSpec, editor));
</script>

<Inspector title={t().links[edge.kind]}>
  <p><code>{nameOf(from.name)}</code> → <code>{nameOf(to.name)}</code></p>
  {#if workspace.simulation && edge.kind === 'binding'}
    {#each bindings as binding, index}
      {const { own } = $derived(
        slotsOf(
          () => binding,
          (action) => change(index, action),
        ),
      )}
      <div class="binding">
        {#if type === 'headers'}
          <Field
            label={t().fields.arguments}
            {...table(own('arguments'))}
            placeholder={'{ "x-match": "all", "format": "pdf" }'}
          />
        {:else}
          <Field
            label={type === 'x-consistent-hash' ? t().fields.weight : t().fields.bindingKey}
            wraps
            {...text(own('routingKey'))}
          />
        {/if}
        <IconButton
          icon={Minus}
          label={t().removeBinding}
          onclick={() => workspace.attempt(() => change(index, (copy, editor) => editor.unbind(copy)))}
        />
      </div>
    {/each}
    <button
      type="button"
      class="button"
      onclick={() => workspace.attempt(() => workspace.edit((editor) => editor.connect(from, to)))}
    >
      {t().addBinding}
    </button>
  {:else if edge.labels.length > 0}
    <pre>{edge.labels.join('\n')}</pre>
  {/if}
  {#if workspace.remove && edge.kind === 'dead-letter'}
    <p class="hint">{t().removeEmpties}</p>
  {/if}
</Inspector>

<style>
  p {
    overflow-wrap: anywhere;
  }

  .binding {
    display: grid;
    grid-template-columns: minmax(0, 1fr) auto;
    gap: 4px;

    > :global(button) {
      margin-top: 20px;
    }
  }
</style>
