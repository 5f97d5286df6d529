// Which part of the graph is in sight, and how large.
import { getViewportForBounds, type Viewport } from '@xyflow/svelte';
import { type Box, boundsOf, type Layout } from './layout.ts';
import type { Route } from './route.ts';
import type { Size } from './sizes.ts';

export const MIN_ZOOM = 0.05;
const MAX_FITTED_ZOOM = 1.15;
/** Below this, names are under 10 pixels high. */
const READABLE_ZOOM = 0.7;
/** A handful of nodes with short names is better seen whole, even if smaller. */
const SKETCH = { nodes: 12, zoom: 0.45 };
/** The zoom at which a graph that does not fit is read. */
const READING_ZOOM = 0.85;
const MARGIN = 14;
/** Leaves room for the words that appear over nodes, and for the zoom buttons. */
const PADDING = { x: `${MARGIN}px`, top: '24px', bottom: '56px' } as const;

interface Scene extends Size {
  layout: Layout;
  boxes: Map<string, Box>;
  routes: Map<string, Route | undefined>;
  anchor: Box | undefined;
}

const fitted = (bounds: Box, { width, height }: Size): Viewport =>
  getViewportForBounds(bounds, width, height, MIN_ZOOM, MAX_FITTED_ZOOM, PADDING);

/** The first layout, unless it is hard to read and another can be shown clearly larger. */
export function bestFit(layouts: Layout[], size: Size): Layout {
  const zoomOf = ({ boxes }: Layout) => fitted(boundsOf([...boxes.values()]), size).zoom;
  return layouts.reduce((best, next) =>
    zoomOf(best) < READING_ZOOM && zoomOf(next) > zoomOf(best) * 1.1 ? next : best,
  );
}

/** The viewport that shows a whole graph or, if that would be too small to read, as much as fits round its anchor. */
export function frame({ layout, boxes, routes, anchor, width, height }: Scene, isWhole: boolean): Viewport {
  const middles = [...routes.values()].flatMap((route) => (route ? [{ ...route.label, width: 0, height: 0 }] : []));
  const bounds = boundsOf([...boxes.values(), ...middles]);
  const whole = fitted(bounds, { width, height });
  const isSketch = boxes.size <= SKETCH.nodes && [...layout.names.values()].every((lines) => lines.length === 1);
  if (isWhole || whole.zoom >= (isSketch ? SKETCH.zoom : READABLE_ZOOM)) return whole;

  const offset = (axis: 'x' | 'y', length: keyof Size, room: number): number => {
    const centred = (box: Box) => room / 2 - (box[axis] + box[length] / 2) * READING_ZOOM;
    const atStart = MARGIN - bounds[axis] * READING_ZOOM;
    const atEnd = room - MARGIN - (bounds[axis] + bounds[length]) * READING_ZOOM;
    return atEnd >= atStart ? centred(bounds) : Math.min(Math.max(centred(anchor ?? bounds), atEnd), atStart);
  };
  return { x: offset('x', 'width', width), y: offset('y', 'height', height), zoom: READING_ZOOM };
}

/** The nearest viewport that has a box in sight. */
export function reveal({ x, y, zoom }: Viewport, box: Box, { width, height }: Size): Viewport {
  const shift = (offset: number, start: number, length: number, room: number) => {
    const [near, far] = [offset + start * zoom, offset + (start + length) * zoom];
    return near < 0 ? offset - near + MARGIN : far > room ? offset + room - far - MARGIN : offset;
  };
  return { x: shift(x, box.x, box.width, width), y: shift(y, box.y, box.height, height), zoom };
}
