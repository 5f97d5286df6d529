<script lang="ts">
  import TriangleAlert from '@lucide/svelte/icons/triangle-alert';
  import { Handle, type NodeProps, Position } from '@xyflow/svelte';
  import { count } from '../text/format.ts';
  import { t } from '../text/language.ts';
  import Icon from './Icon.svelte';
  import Slots from './Slots.svelte';
  import { getStage } from './stage.svelte.ts';
  import { summaryOf } from './summary.ts';

  const QUEUE_SLOTS = 16;
  const MAX_CONSUMER_SLOTS = 8;

  const { id }: NodeProps = $props();
  const stage = getStage();
  const node = $derived(stage.view.whole.nodes.get(id));
  const kind = $derived(node?.kind);
  const { isVertical, isNarrow } = $derived(stage.layout.style);
  const level = $derived(stage.view.levels.get(id));
</script>

{#if node && kind}
  <button
    type="button"
    class={[
      'card',
      { narrow: isNarrow, absent: node.absence },
      stage.lit?.has(id) ? 'lit' : stage.lit && kind === 'queue' && 'faded',
    ]}
    data-kind={kind}
    aria-pressed={stage.isSelected(id)}
    onclick={() => stage.view.select('node', id)}
    ondblclick={() => stage.view.focusOn(id)}
  >
    <span class="head">
      <span class="badge"><Icon {kind} /></span>
      <span class="names">
        <span class="unseen">{t().kinds[kind]}</span>
        <!-- biome-ignore format: white space between the lines would be part of the name -->
        <b>{#each stage.layout.names.get(id) ?? [] as line}<span class="clip">{line}</span>{/each}</b>
        <small class={{ clip: kind !== 'producer' }}>{summaryOf(node)}</small>
      </span>
      {#if level}
        <span class="problem" data-level={level}>
          <TriangleAlert size={13} role="img" aria-label={t().problems.levels[level]} />
        </span>
      {/if}
    </span>
    {#if node.kind === 'queue' && !node.absence}
      <Slots size={QUEUE_SLOTS} full={node.ready} busy={node.unacked} />
      <small class="counts">
        <span><b>{count(node.ready)}</b> {node.info?.type === 'stream' ? t().stored : t().ready}</span>
        <span><b>{count(node.unacked)}</b> {t().unacked}</span>
      </small>
    {:else if node.kind === 'consumer'}
      {const size = $derived(Math.min(node.prefetch || QUEUE_SLOTS, QUEUE_SLOTS))}
      {const scale = $derived(node.prefetch ? size / node.prefetch : 1)}
      <Slots {size} full={Math.ceil(node.holding * scale)} isShort={size <= MAX_CONSUMER_SLOTS} />
      <small class="counts">
        {#if node.status}
          <span class={{ error: node.status === 'crashed' }}>{t().statuses[node.status]}</span>
        {:else if node.prefetch}
          <span>{t().prefetch}</span>
          <b>{count(node.holding)} / {count(node.prefetch)}</b>
        {:else}
          <span>{node.prefetch === 0 ? t().noPrefetch : t().unacked}</span>
          <b>{count(node.holding)}{node.prefetch === 0 ? ' / ∞' : ''}</b>
        {/if}
      </small>
    {/if}
  </button>
  <Handle
    type="target"
    position={isVertical ? Position.Top : Position.Left}
    isConnectableStart={false}
    class="port unused"
    aria-hidden="true"
  />
  <Handle
    type="source"
    position={isVertical ? Position.Bottom : Position.Right}
    isConnectableStart={kind !== 'consumer'}
    class={['port', { unused: kind === 'consumer' || !stage.isEditable }]}
    data-kind={kind}
    aria-hidden="true"
  />
{/if}

<style>
  .card {
    display: flex;
    flex-direction: column;
    gap: 4px;
    justify-content: center;
    width: 100%;
    height: 100%;
    padding: 0 10px;
    border: 1.5px solid color-mix(in srgb, var(--kind) 45%, var(--surface));
    border-radius: 12px;
    background: var(--surface);
    line-height: 1.25;
    text-align: start;
    cursor: pointer;

    &[data-kind="exchange"] {
      padding: 0 12px;
      border-radius: 29px;
      --corner: 50%;
    }

    &:hover,
    &.lit {
      border-color: var(--kind);
    }

    &[aria-pressed="true"] {
      border-color: var(--kind);
      box-shadow: 0 0 0 4px color-mix(in srgb, var(--kind) 25%, transparent);
    }

    &.absent {
      border-color: var(--danger);
      border-style: dashed;
      background: var(--page);
    }

    &.faded {
      border-color: var(--line-strong);
      border-style: dashed;
      background: var(--page);
    }
  }

  .head,
  .counts {
    display: flex;
    gap: 8px;
    align-items: center;
    width: 100%;
    white-space: nowrap;
  }

  .badge {
    display: grid;
    flex: none;
    place-items: center;
    width: 28px;
    height: 28px;
    border-radius: var(--corner, 8px);
    background: color-mix(in srgb, var(--kind) 14%, transparent);
  }

  .names {
    display: grid;
    min-width: 0;

    b span {
      display: block;
      line-height: 17px;
      white-space: pre;
    }
  }

  b {
    color: var(--text);
    font-weight: 650;
  }

  small {
    color: var(--muted);
    font-size: 11.5px;
    font-variant-numeric: tabular-nums;
  }

  .names small:not(.clip) {
    white-space: normal;
  }

  .counts {
    gap: 4px;
    justify-content: space-between;
    overflow: hidden;
  }

  /* A phone has room for three of these side by side. */
  .narrow {
    padding-inline: 8px;

    .head {
      position: relative;
    }

    .badge {
      position: absolute;
      top: 0;
      width: 15px;
      height: 16px;
      background: none;
    }

    .names b {
      padding-left: 19px;
      font-size: 13px;
    }

    &[data-kind="queue"] .counts {
      flex-direction: column;
      gap: 0;
      align-items: start;
    }
  }

  .problem {
    position: absolute;
    top: -8px;
    right: -6px;
    display: grid;
    padding: 4px;
    border-radius: 50%;
    background: var(--tone);
    color: var(--surface);
  }

  .narrow .problem {
    top: -18px;
    right: -12px;
  }

  :global(.port) {
    width: 11px;
    height: 11px;
    border: 2px solid var(--kind);
    border-radius: 50%;
    background: var(--surface);

    /* A larger target than it looks. */
    &::after {
      position: absolute;
      inset: calc((7px - var(--small-target)) / 2);
      content: "";
    }

    &:hover {
      background: var(--kind);
    }
  }

  :global(.port.unused) {
    visibility: hidden;
  }
</style>
