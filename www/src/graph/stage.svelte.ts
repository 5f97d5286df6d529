import { createContext } from 'svelte';
import { type NodeId, nodeId } from '../design/kinds.ts';
import { isPhone } from '../preferences/screen.ts';
import type { Edge } from '../state/graph.ts';
import { finderOf, hubOf } from '../state/scope.ts';
import type { View } from '../state/view.svelte.ts';
import type { Workspace } from '../state/workspace.svelte.ts';
import { bestFit } from './frame.ts';
import { type Box, type Layout, layOut, withPins } from './layout.ts';
import { type Route, routeOf } from './route.ts';
import { ACROSS, DOWN, PHONE } from './sizes.ts';

/** A part of a graph that has more nodes than this is laid out only one way. */
const MAX_TRIED = 40;

/** Where everything in a view's graph is. It is worked out again when the shape changes, not when counts do. */
export class Stage {
  readonly view: View;
  readonly #workspace: Workspace;
  width = $state(0);
  height = $state(0);
  /** The node that is being dragged, and where it has got to. */
  dragged = $state.raw<[NodeId, Box]>();

  constructor(view: View, workspace: Workspace) {
    this.view = view;
    this.#workspace = workspace;
  }

  readonly edges: Edge[] = $derived.by(() => [...this.view.graph.edges.values()]);

  /** One path through long names is too wide for a screen, and fits when it flows downwards. */
  readonly #layouts = $derived.by(() => {
    const { graph, scope } = this.view;
    const styles = isPhone.current ? [PHONE] : scope && graph.nodes.size <= MAX_TRIED ? [ACROSS, DOWN] : [ACROSS];
    return styles.map((style) => layOut(graph, style));
  });
  readonly layout: Layout = $derived(bestFit(this.#layouts, this));

  /** Pins belong to the whole graph, laid out from left to right. */
  readonly isMovable = $derived.by(() => this.isEditable && !isPhone.current && !this.view.scope);
  readonly placed = $derived.by(() => withPins(this.layout, this.isMovable ? this.#workspace.parts.all('pins') : []));
  readonly boxes = $derived(this.dragged ? new Map([...this.placed, this.dragged]) : this.placed);

  readonly routes: Map<string, Route | undefined> = $derived(
    new Map(this.edges.map((edge) => [edge.id, routeOf(edge, this.layout, this.boxes)])),
  );

  /** The nodes that the message being explained would reach. */
  readonly lit: Set<NodeId> | undefined = $derived.by(() => {
    const { verdicts } = this.view;
    return verdicts && new Set(this.edges.flatMap(({ id, from, to }) => (verdicts.get(id) ? [from, to] : [])));
  });

  /** The node to keep in sight when there is no room for all. */
  get anchor(): Box | undefined {
    const { graph, scope, focus, explanation, query } = this.view;
    const nodes = [...graph.nodes.values()];
    const id = {
      path: () => nodeId('exchange', explanation?.exchange ?? ''),
      search: () => nodes.find(({ name }) => finderOf(query)(name))?.id,
      focus: () => focus?.id,
      whole: () => nodes.find(({ kind }) => kind === 'producer')?.id ?? hubOf(graph),
    }[scope ?? 'whole']();
    return this.boxes.get(id ?? nodes[0]?.id ?? '');
  }

  get isEditable(): boolean {
    return this.view.source.kind === 'simulation';
  }

  isSelected(id: string): boolean {
    return this.view.selection?.id === id;
  }
}

export const [getStage, setStage] = createContext<Stage>();
