import { getViewportForBounds, type Viewport } from '@xyflow/svelte';
import { boundsOf, type Size } from './layout.ts';
import type { Stage } from './stage.svelte.ts';

export const MIN_ZOOM = 0.05;
const MAX_FITTED_ZOOM = 1.15;
/** Below this, names cannot be made out. */
const READABLE_ZOOM = 0.3;
const CORNER_ZOOM = 0.6;
const MARGIN = 14;
/** Leaves room for the words that appear over nodes, and for the zoom buttons. */
const PADDING = { x: `${MARGIN}px`, top: '24px', bottom: '50px' } as const;

/** The viewport that shows a whole graph or, if that would be too small to read, the corner where it starts. */
export function frame({ boxes, routes }: Stage, { width, height }: Size, isWhole: boolean): Viewport {
  const middles = [...routes.values()].flatMap((route) => (route ? [{ ...route.label, width: 0, height: 0 }] : []));
  const bounds = boundsOf([...boxes.values(), ...middles]);
  const whole = getViewportForBounds(bounds, width, height, MIN_ZOOM, MAX_FITTED_ZOOM, PADDING);
  if (isWhole || whole.zoom >= READABLE_ZOOM) return whole;
  const [first = bounds] = boxes.values();
  const start = (edge: number, node: number, room: number) =>
    MARGIN - Math.max(edge * CORNER_ZOOM, node * CORNER_ZOOM - room / 2);
  return { x: start(bounds.x, first.x, width), y: start(bounds.y, first.y, height), zoom: CORNER_ZOOM };
}
