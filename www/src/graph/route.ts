import type { NodeId } from '../design/kinds.ts';
import type { Edge } from '../state/graph.ts';
import type { Box, Layout, Point } from './layout.ts';
import type { Size } from './sizes.ts';

type Curve = [Point, Point, Point, Point];

/** How far from the middle of a side an edge that runs backwards meets it, to keep clear of the others. */
const BACK_OFFSET = 17;
const SAMPLES = 12;

const middle = ({ x, y, width, height }: Box): Point => ({ x: x + width / 2, y: y + height / 2 });
const between = (from: Point, to: Point, part: number): Point => ({
  x: from.x + (to.x - from.x) * part,
  y: from.y + (to.y - from.y) * part,
});

function pointOn([a, b, c, d]: Curve, part: number): Point {
  const inner = between(b, c, part);
  return between(between(between(a, b, part), inner, part), between(inner, between(c, d, part), part), part);
}

/** The line of an edge. The SVG path and the dots both follow it. */
export class Route {
  readonly path: string;
  readonly label: Point;
  readonly labelSize: Size | undefined;
  readonly #curves: Curve[];
  #marks: { point: Point; distance: number }[] | undefined;

  constructor(labelSize: Size | undefined, curves: Curve[], label?: Point) {
    this.labelSize = labelSize;
    this.#curves = curves;
    const pair = ({ x, y }: Point) => `${x.toFixed(1)},${y.toFixed(1)}`;
    this.path = curves
      .map(([start, ...rest], index) => `${index ? '' : `M${pair(start)}`}C${rest.map(pair).join(' ')}`)
      .join('');
    this.label = label ?? pointOn(curves[curves.length >> 1] as Curve, 0.5);
  }

  /** The point at this part of its length, from 0 to 1. */
  at(part: number): Point {
    this.#marks ??= this.#measure();
    const marks = this.#marks;
    const wanted = part * (marks.at(-1)?.distance ?? 0);
    const index = Math.max(
      marks.findIndex(({ distance }) => distance >= wanted),
      1,
    );
    const [from, to] = marks.slice(index - 1, index + 1) as [(typeof marks)[0], (typeof marks)[0]];
    return between(from.point, to.point, (wanted - from.distance) / (to.distance - from.distance || 1));
  }

  #measure(): { point: Point; distance: number }[] {
    const points = this.#curves.flatMap((curve) =>
      Array.from({ length: SAMPLES + 1 }, (_, step) => pointOn(curve, step / SAMPLES)),
    );
    let distance = 0;
    return points.map((point, index) => {
      const last = points[index - 1] ?? point;
      distance += Math.hypot(point.x - last.x, point.y - last.y);
      return { point, distance };
    });
  }
}

function loop(labelSize: Size | undefined, { x, y, width }: Box): Route {
  const [right, left] = [x + width * 0.7, x + width * 0.3];
  return new Route(labelSize, [
    [
      { x: right, y },
      { x: right, y: y - 30 },
      { x: left, y: y - 30 },
      { x: left, y },
    ],
  ]);
}

export function routeOf(edge: Edge, layout: Layout, boxes: Map<NodeId, Box>): Route | undefined {
  const [from, to] = [boxes.get(edge.from), boxes.get(edge.to)];
  if (!from || !to) return undefined;
  const { isVertical } = layout.style;
  const labelSize = layout.labels.get(edge.id)?.size;
  if (from === to) return loop(labelSize, from);
  const [along, across, length] = isVertical ? (['y', 'x', 'height'] as const) : (['x', 'y', 'width'] as const);
  const direction = middle(to)[along] >= middle(from)[along] ? 1 : -1;
  const side = (box: Box, sign: number, offset = 0): Point => {
    const centre = middle(box);
    return { ...centre, [along]: centre[along] + (sign * box[length]) / 2, [across]: centre[across] + offset };
  };

  // Dagre's way round the other nodes holds only while both ends are where dagre put them.
  const isInPlace = (id: NodeId, { x, y }: Box) => {
    const laid = layout.boxes.get(id);
    return laid !== undefined && Math.hypot(laid.x - x, laid.y - y) < 2;
  };
  const way = isInPlace(edge.from, from) && isInPlace(edge.to, to) ? layout.ways.get(edge.id) : undefined;
  const { points = [], label } = way ?? {};
  const passes = points.flatMap((point) => {
    if (label && Math.abs(point[along] - middle(label)[along]) < 1)
      return [side(label, -direction), side(label, direction)];
    // A short edge is one sweep, unless it must go round the labels of an exchange's bindings.
    return points.length > 1 || edge.kind === 'alternate' ? [point] : [];
  });

  const offset = (box: Box, next: Point) => {
    if (direction > 0) return 0;
    return (next[across] < middle(box)[across] ? -1 : 1) * BACK_OFFSET * (isVertical ? 2 : 1);
  };
  const stops = [
    side(from, direction, offset(from, passes[0] ?? middle(from))),
    ...passes,
    side(to, -direction, offset(to, passes.at(-1) ?? middle(to))),
  ];
  const curves = stops.slice(1).map((end, index): Curve => {
    const start = stops[index] as Point;
    const half = (start[along] + end[along]) / 2;
    return [start, { ...start, [along]: half }, { ...end, [along]: half }, end];
  });
  return new Route(labelSize, curves, label && middle(label));
}
