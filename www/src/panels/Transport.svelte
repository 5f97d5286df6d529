<script lang="ts">
  import AlarmClock from '@lucide/svelte/icons/alarm-clock';
  import Pause from '@lucide/svelte/icons/pause';
  import Play from '@lucide/svelte/icons/play';
  import RotateCcw from '@lucide/svelte/icons/rotate-ccw';
  import StepForward from '@lucide/svelte/icons/step-forward';
  import IconButton from '../forms/IconButton.svelte';
  import { getWorkspace } from '../state/context.ts';
  import { clockTime, count } from '../text/format.ts';
  import { t } from '../text/language.ts';

  const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 5, 10];

  const workspace = getWorkspace();
  const view = $derived(workspace.view);
  const { elapsed, every, progress } = $derived(view.snapshot);
</script>

<div class="transport row">
  {#if view.source.clock}
    <IconButton
      icon={view.isPlaying ? Pause : Play}
      label={view.isPlaying ? t().pause : t().play}
      class="button primary"
      onclick={() => view.toggle()}
    />
    <IconButton
      icon={StepForward}
      label={t().step}
      isWorded
      disabled={!view.hasNextEvent}
      onclick={() => view.skip('untilNextEvent')}
    />
    <IconButton
      icon={AlarmClock}
      label={t().nextExpiry}
      isWorded
      disabled={!view.hasNextExpiry}
      onclick={() => view.skip('untilNextExpiry')}
    />
    <IconButton icon={RotateCcw} label={t().restart} isWorded onclick={() => workspace.restart()} />
    <select aria-label={t().speed} title={t().speed} bind:value={view.speed}>
      {#each SPEEDS as speed (speed)}
        <option value={speed}>{speed}×</option>
      {/each}
    </select>
  {:else}
    <span class="swatch" style:background="var(--{workspace.isLost ? 'danger' : 'consumer'})"></span>
    <b>{t().live.title}</b>
  {/if}
  {#if progress === undefined}
    <span class="time" role="timer">{clockTime(elapsed, view.isPlaying ? 1 : 3)}</span>
  {:else}
    <progress aria-label={t().progress} value={progress}></progress>
  {/if}
  {#if every > 1}
    <span class="hint sampled">{t().sampled(count(every))}</span>
  {/if}
</div>

<style>
  .transport {
    flex-wrap: wrap;
    min-height: 47px;
    padding: 7px 16px;
    border-top: 1px solid var(--line);
    background: var(--surface);
    font-size: 13px;
  }

  select {
    border-color: var(--line);
  }

  .time {
    margin-left: 6px;
    color: var(--muted);
    font-family: var(--mono);
  }

  progress {
    flex: 1;
    width: 60px;
  }

  .sampled {
    margin-left: auto;
  }
</style>
