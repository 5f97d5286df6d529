<!-- All the traffic, on one canvas. Its frames also drive the view's clock. -->
<script lang="ts">
  import type { Viewport } from '@xyflow/svelte';
  import { onMount } from 'svelte';
  import { prefersReducedMotion } from 'svelte/motion';
  import { devicePixelRatio } from 'svelte/reactivity/window';
  import { cssValue, theme } from '../preferences/theme.ts';
  import { type Look, paint, placeDots } from './paint.ts';
  import { getStage } from './stage.svelte.ts';

  /** How near to a dot a click must be, in pixels. */
  const REACH = 11;

  const { viewport, width, height }: { viewport: Viewport; width: number; height: number } = $props();
  const stage = getStage();
  const ratio = $derived(devicePixelRatio.current ?? 1);
  let canvas: HTMLCanvasElement;
  let look: Look;
  let isBlank = true;

  $effect(() => {
    void theme.current;
    look = {
      surface: cssValue('--surface'),
      text: cssValue('--text'),
      danger: cssValue('--danger'),
      warning: cssValue('--queue'),
      font: cssValue('font-family'),
      isStill: prefersReducedMotion.current,
    };
  });

  function draw(context: CanvasRenderingContext2D) {
    const { dots, flashes } = stage.view.traffic;
    const wasBlank = isBlank;
    isBlank = dots.length + flashes.length === 0;
    if (isBlank && wasBlank) return;
    const { x, y, zoom } = viewport;
    context.reset();
    context.setTransform(zoom * ratio, 0, 0, zoom * ratio, x * ratio, y * ratio);
    paint(context, stage, look);
  }

  onMount(() => {
    const context = canvas.getContext('2d') as CanvasRenderingContext2D;
    let last: number | undefined;
    let request = requestAnimationFrame(function onFrame(time) {
      request = requestAnimationFrame(onFrame);
      stage.view.tick(time - (last ?? time));
      last = time;
      draw(context);
    });
    return () => cancelAnimationFrame(request);
  });

  /** Selects the message under a click, if there is one, in place of whatever is behind it. */
  export function pick(event: MouseEvent) {
    // A dot that happens to be passing must not take a click meant for a label.
    if ((event.target as Element).closest(stage.view.isPlaying ? 'button' : '.card')) return;
    const { left, top } = canvas.getBoundingClientRect();
    const [x, y] = [event.clientX - left - viewport.x, event.clientY - top - viewport.y];
    const hit = placeDots(stage, look.isStill).find(
      (dot) => Math.hypot(dot.x * viewport.zoom - x, dot.y * viewport.zoom - y) < REACH,
    );
    if (!hit) return;
    event.stopPropagation();
    stage.view.selection = { type: 'message', id: hit.dot.event.id, message: hit.dot.event.message };
  }
</script>

<canvas bind:this={canvas} width={width * ratio} height={height * ratio} aria-hidden="true"></canvas>

<style>
  canvas {
    position: absolute;
    inset: 0;
    z-index: 5;
    width: 100%;
    height: 100%;
    pointer-events: none;
  }
</style>
