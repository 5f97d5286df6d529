import { Graph as Dagre, layout as runDagre } from '@dagrejs/dagre';
import { KINDS, type NodeId } from '../design/kinds.ts';
import type { Node } from '../sources/nodes.ts';
import type { Edge, Graph } from '../state/graph.ts';
import { backwardEdges } from './cycles.ts';
import { type Label, labelOf, type Size, type Style, sizeCards } from './sizes.ts';

export interface Point {
  x: number;
  y: number;
}

export type Box = Point & Size;

export interface Layout {
  style: Style;
  boxes: Map<NodeId, Box>;
  /** The lines of each card's name. */
  names: Map<NodeId, string[]>;
  labels: Map<string, Label>;
  /** The points that an edge passes on its way, and its label. */
  ways: Map<string, { points: Point[]; label?: Box }>;
}

const GAP = 28;
/** Past this, untangling edges takes dagre seconds, and drawing what is out of sight is slow. */
export const MANY_NODES = 120;

/** The parts of a graph that no edge joins. */
function pieces({ nodes, edges }: Graph): { nodes: Node[]; edges: Edge[] }[] {
  const leaders = new Map<NodeId, NodeId>();
  const leader = (id: NodeId): NodeId => {
    let top = id;
    for (let above = leaders.get(top); above !== undefined; above = leaders.get(top)) top = above;
    if (top !== id) leaders.set(id, top);
    return top;
  };
  for (const { from, to } of edges.values()) if (leader(from) !== leader(to)) leaders.set(leader(to), leader(from));
  const edgesOf = Map.groupBy(edges.values(), ({ from }) => leader(from));
  const groups = Map.groupBy(nodes.values(), ({ id }) => leader(id));
  return [...groups].map(([id, members]) => ({ nodes: members, edges: edgesOf.get(id) ?? [] }));
}

/** Adds the piece's names and labels to `layout`, and returns where its parts are from its own corner. */
function layOutPiece(nodes: Node[], edges: Edge[], layout: Layout): Pick<Layout, 'boxes' | 'ways'> & Size {
  const graph = new Dagre({ multigraph: true });
  const { style } = layout;
  const isLarge = nodes.length > MANY_NODES;
  graph.setGraph({
    rankdir: style.isVertical ? 'TB' : 'LR',
    ranksep: style.rankGap,
    nodesep: style.nodeGap,
    edgesep: 22,
    ranker: isLarge ? 'tight-tree' : 'network-simplex',
  });
  for (const [id, { width, height, lines }] of sizeCards(nodes, style)) {
    graph.setNode(id, { width, height });
    layout.names.set(id, lines);
  }
  for (const edge of edges) if (edge.labels.length > 0) layout.labels.set(edge.id, labelOf(edge, style));
  // Reversed, because dagre puts the last edge at the top.
  const drawn = edges.filter(({ from, to }) => from !== to).reverse();
  const backward = backwardEdges(
    nodes.map(({ id }) => id),
    drawn,
  );
  const endsOf = (edge: Edge) => ({
    name: edge.id,
    ...(backward.has(edge) ? { v: edge.to, w: edge.from } : { v: edge.from, w: edge.to }),
  });
  for (const edge of drawn) {
    const weight = backward.has(edge) || edge.kind === 'dead-letter' || edge.kind === 'alternate' ? 1 : 3;
    graph.setEdge(endsOf(edge), { ...layout.labels.get(edge.id)?.size, labelpos: 'c', weight });
  }
  runDagre(graph, { disableOptimalOrderHeuristic: isLarge });

  const boxOf = ({ x, y, width, height }: Box): Box => ({ x: x - width / 2, y: y - height / 2, width, height });
  const ways: Layout['ways'] = new Map();
  for (const edge of drawn) {
    const placed = graph.edge(endsOf(edge));
    const points = placed.points.slice(1, -1).map(({ x, y }: Point) => ({ x, y }));
    if (backward.has(edge)) points.reverse();
    ways.set(edge.id, { points, label: edge.labels.length > 0 ? boxOf(placed) : undefined });
  }
  const { width, height } = graph.graph();
  return { boxes: new Map(nodes.map(({ id }) => [id, boxOf(graph.node(id))])), ways, width, height };
}

export const overlap = (one: Box, other: Box, gap: number): boolean =>
  one.x < other.x + other.width + gap &&
  other.x < one.x + one.width + gap &&
  one.y < other.y + other.height + gap &&
  other.y < one.y + one.height + gap;

/** Moves a box along one axis until it is clear of all the others. */
function clear(box: Box, others: Box[], axis: 'x' | 'y'): Box {
  const hitBy = () => others.find((other) => overlap(box, other, GAP - 1));
  for (let hit = hitBy(); hit; hit = hitBy()) box[axis] = hit[axis] + hit[axis === 'x' ? 'width' : 'height'] + GAP;
  return box;
}

export function layOut(graph: Graph, style: Style): Layout {
  const { isVertical } = style;
  const layout: Layout = { style, boxes: new Map(), names: new Map(), labels: new Map(), ways: new Map() };
  const [along, across, length] = isVertical ? (['y', 'x', 'height'] as const) : (['x', 'y', 'width'] as const);
  const step = (isVertical ? style.heights.consumer : style.minWidth) + style.rankGap;
  // Many pieces wrap into columns, to make about the shape of a screen.
  const wrapAt = Math.max(900, Math.sqrt(graph.nodes.size) * 130);
  let column: Box[] = [];
  let start = 0;
  for (const { nodes, edges } of pieces(graph)) {
    const { boxes, ways, width, height } = layOutPiece(nodes, edges, layout);
    // A piece starts where its first kind of node belongs, so that a new queue appears among the queues.
    const rank = graph.nodes.size > MANY_NODES ? 0 : Math.min(...nodes.map(({ kind }) => KINDS.indexOf(kind)));
    const place = clear({ x: 0, y: 0, width, height, [along]: start + rank * step }, column, across);
    if (place[across] > wrapAt) {
      start = Math.max(...column.map((box) => box[along] + box[length])) + 3 * GAP;
      Object.assign(place, { [along]: start, [across]: 0 });
      column = [];
    }
    column.push(place);
    const labels = [...ways.values()].flatMap(({ points, label }) => (label ? [...points, label] : points));
    for (const point of [...boxes.values(), ...labels])
      Object.assign(point, { x: point.x + place.x, y: point.y + place.y });
    for (const [id, box] of boxes) layout.boxes.set(id, box);
    for (const [id, way] of ways) layout.ways.set(id, way);
  }
  return layout;
}

/** Puts pinned nodes where the user left them, and the rest clear of those. */
export function withPins(layout: Layout, pins: (Point & { id: NodeId })[]): Map<NodeId, Box> {
  if (pins.length === 0) return layout.boxes;
  const boxes = new Map<NodeId, Box>();
  for (const { id, x, y } of pins) {
    const box = layout.boxes.get(id);
    if (box) boxes.set(id, { ...box, x, y });
  }
  for (const [id, box] of layout.boxes) if (!boxes.has(id)) boxes.set(id, clear({ ...box }, [...boxes.values()], 'y'));
  return boxes;
}

export function boundsOf(boxes: Box[]): Box {
  const least = (value: (box: Box) => number) => boxes.reduce((min, box) => Math.min(min, value(box)), Infinity);
  const [x, y] = [least((box) => box.x), least((box) => box.y)];
  return { x, y, width: -least((box) => -box.x - box.width) - x, height: -least((box) => -box.y - box.height) - y };
}
