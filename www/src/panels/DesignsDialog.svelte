<script lang="ts">
  import Pencil from '@lucide/svelte/icons/pencil';
  import Trash from '@lucide/svelte/icons/trash-2';
  import { tick } from 'svelte';
  import { invalid } from '../design/mistake.ts';
  import Dialog from '../forms/Dialog.svelte';
  import Failure from '../forms/Failure.svelte';
  import Field from '../forms/Field.svelte';
  import IconButton from '../forms/IconButton.svelte';
  import { getWorkspace } from '../state/context.ts';
  import { type Listing, list } from '../state/library.ts';
  import { localTime } from '../text/format.ts';
  import { t } from '../text/language.ts';

  const { onclose }: { onclose: () => void } = $props();
  const workspace = getWorkspace();
  const words = $derived(t().designs);
  let designs = $state.raw<Listing[]>([]);
  /** The row that is being renamed, or asks whether to be deleted. */
  let busy = $state.raw<{ id: string; action: 'rename' | 'delete' }>();
  let error = $state.raw<unknown>();
  let rows: HTMLElement;

  function attempt(action: () => void) {
    try {
      action();
      [designs, error] = [list(), undefined];
    } catch (thrown) {
      error = thrown;
    }
  }

  const refresh = () => attempt(() => {});
  refresh();

  async function begin(id: string, action: 'rename' | 'delete') {
    busy = { id, action };
    await tick();
    rows.querySelector<HTMLElement>('textarea, .keep')?.focus();
  }

  function open(id: string) {
    workspace.openDesign(id);
    onclose();
  }

  function rename(id: string, name: string) {
    if (name.trim() === '') throw invalid({ type: 'name' });
    attempt(() => workspace.renameDesign(id, name.trim()));
    if (busy?.id === id) busy = undefined;
  }
</script>

<svelte:window onstorage={refresh} />

<Dialog title={words.title} width={520} {onclose}>
  <p class="hint">{words.hint}</p>
  {#if error}
    <Failure role="alert" {error} />
  {/if}
  <ul bind:this={rows}>
    {#each designs as { id, name = words.damaged, changedAt, queues } (id)}
      <li class="row">
        {#if busy?.id === id && busy.action === 'rename'}
          <div class="grow"><Field label={t().fields.name} value={name} wraps onchange={(to) => rename(id, to)} /></div>
        {:else if busy?.id === id}
          <p class="grow whole">{words.confirm(name)}</p>
          <button type="button" class="button keep" onclick={() => (busy = undefined)}>{words.keep}</button>
          <button type="button" class="button primary" onclick={() => attempt(() => workspace.deleteDesign(id))}>
            {t().delete}
          </button>
        {:else}
          <button
            type="button"
            class="item grow"
            aria-current={workspace.work.saved?.id === id}
            onclick={() => attempt(() => open(id))}
          >
            <b class="whole">{name}</b>
            <span class="hint">{words.queues(queues)} · {localTime(changedAt)}</span>
          </button>
          <IconButton icon={Pencil} label={words.rename(name)} onclick={() => begin(id, 'rename')} />
          <IconButton icon={Trash} label={words.delete(name)} onclick={() => begin(id, 'delete')} />
        {/if}
      </li>
    {:else}
      <li>{words.none}</li>
    {/each}
  </ul>
</Dialog>

<style>
  ul {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 4px;
  }

  li {
    min-height: 48px;
  }

  .item {
    display: grid;
    gap: 0;
    font-size: 14px;
  }
</style>
