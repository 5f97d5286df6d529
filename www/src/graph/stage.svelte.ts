import { createContext, untrack } from 'svelte';
import { MediaQuery } from 'svelte/reactivity';
import type { NodeId } from '../design/kinds.ts';
import type { Edge } from '../state/graph.ts';
import type { View } from '../state/view.svelte.ts';
import type { Workspace } from '../state/workspace.svelte.ts';
import { type Box, type Layout, layOut, withPins } from './layout.ts';
import { type Route, routeOf } from './route.ts';

const isNarrow = new MediaQuery('width < 700px');

/** Where everything in a view's graph is. It is worked out again when the shape changes, not when counts do. */
export class Stage {
  readonly view: View;
  readonly #workspace: Workspace;
  /** The node that is being dragged, and where it has got to. */
  dragged = $state.raw<[NodeId, Box]>();

  constructor(view: View, workspace: Workspace) {
    this.view = view;
    this.#workspace = workspace;
  }

  readonly #graph = $derived.by(() => {
    void this.view.shape;
    return untrack(() => this.view.graph);
  });
  readonly edges: Edge[] = $derived([...this.#graph.edges.values()]);
  readonly layout: Layout = $derived(layOut(this.#graph, isNarrow.current));

  /** Pins belong to the whole graph, laid out from left to right. */
  readonly isMovable = $derived.by(() => this.isEditable && !isNarrow.current && this.view.query === '');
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

  get isEditable(): boolean {
    return this.view.source.kind === 'simulation';
  }

  isSelected(id: string): boolean {
    return this.view.selection?.id === id;
  }
}

export const [getStage, setStage] = createContext<Stage>();
