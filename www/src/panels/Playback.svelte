<script lang="ts">
  import AlarmClock from '@lucide/svelte/icons/alarm-clock';
  import ChartLine from '@lucide/svelte/icons/chart-line';
  import Logs from '@lucide/svelte/icons/logs';
  import Pause from '@lucide/svelte/icons/pause';
  import Play from '@lucide/svelte/icons/play';
  import RotateCcw from '@lucide/svelte/icons/rotate-ccw';
  import StepForward from '@lucide/svelte/icons/step-forward';
  import Zap from '@lucide/svelte/icons/zap';
  import IconButton from '../forms/IconButton.svelte';
  import { folds } from '../preferences/folds.ts';
  import { getWorkspace } from '../state/context.ts';
  import { clockTime } from '../text/format.ts';
  import { t } from '../text/language.ts';
  import Release from './Release.svelte';
  import Seeker from './Seeker.svelte';

  const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 5, 10];

  const workspace = getWorkspace();
  const view = $derived(workspace.view);
  const { elapsed } = $derived(view.snapshot);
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
    {#if view.source.recording}
      <IconButton
        icon={Zap}
        label={t().nextTrouble}
        isWorded
        disabled={view.nextTrouble === undefined}
        onclick={() => view.seek(view.nextTrouble ?? 0)}
      />
    {/if}
    <IconButton icon={RotateCcw} label={t().restart} isWorded onclick={() => workspace.restart()} />
    <select aria-label={t().speed} title={t().speed} bind:value={view.speed}>
      {#each SPEEDS as speed (speed)}
        <option value={speed}>{speed}×</option>
      {/each}
    </select>
  {/if}
  {#if view.source.recording}
    <Seeker {view} timeline={view.source.recording.timeline} />
  {:else}
    <span class="time" role="timer">{clockTime(elapsed, view.isPlaying ? 1 : 3)}</span>
  {/if}
  <span class="row end">
    {#if workspace.simulation}
      <Release />
    {/if}
    {#each [
      ['charts', ChartLine],
      ['log', Logs],
    ] as const as [part, icon] (part)}
      <IconButton
        {icon}
        label={t().folds[part]}
        class="button quiet toggle"
        aria-pressed={workspace.shows(part)}
        onclick={() => (folds[part].current = workspace.shows(part) ? 'folded' : 'open')}
      />
    {/each}
  </span>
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

  .end {
    margin-left: auto;
  }
</style>
