import type { Viewport } from '@xyflow/svelte';
import type { NodeId } from '../design/kinds.ts';
import type { Edge } from '../state/graph.ts';
import { type Box, overlap } from './layout.ts';
import type { Size } from './sizes.ts';

/** What is drawn changes only when the view has moved about this far, in the graph's own units. */
const TILE = 400;
/** A node with more edges than this does not bring them all into the document with it. */
const MAX_EDGES = 8;

/** The part of the graph that is in sight, and a little more. */
export function sightOf({ x, y, zoom }: Viewport, { width, height }: Size): Box {
  const start = (offset: number) => Math.floor(-offset / zoom / TILE) * TILE;
  const length = (pixels: number) => (Math.ceil(pixels / zoom / TILE) + 1) * TILE;
  return { x: start(x), y: start(y), width: length(width), height: length(height) };
}

/** The nodes in sight, and their edges. Svelte Flow's own culling keeps every edge of an exchange with 500 queues. */
export function cull(boxes: Map<NodeId, Box>, edges: Edge[], sight: Box): { ids: Set<NodeId>; edges: Edge[] } {
  const counts = new Map([...boxes].flatMap(([id, box]) => (overlap(box, sight, 0) ? [[id, 0]] : [])));
  const hasRoom = (id: NodeId): boolean => {
    const count = counts.get(id);
    if (count !== undefined) counts.set(id, count + 1);
    return count !== undefined && count < MAX_EDGES;
  };
  const kept = edges.filter(({ from, to }) => (counts.has(from) && counts.has(to)) || hasRoom(from) || hasRoom(to));
  return { ids: new Set([...counts.keys(), ...kept.flatMap(({ from, to }) => [from, to])]), edges: kept };
}
