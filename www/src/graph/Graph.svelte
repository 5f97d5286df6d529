<script lang="ts">
  import Maximize from '@lucide/svelte/icons/maximize';
  import Minus from '@lucide/svelte/icons/minus';
  import Plus from '@lucide/svelte/icons/plus';
  import {
    type Edge,
    type Node,
    type OnConnectEnd,
    type OnConnectStart,
    Position,
    SvelteFlow,
    useSvelteFlow,
  } from '@xyflow/svelte';
  import { untrack } from 'svelte';
  import { TARGETS } from '../design/edits.ts';
  import IconButton from '../forms/IconButton.svelte';
  import Toast from '../forms/Toast.svelte';
  import { isWide } from '../preferences/screen.ts';
  import { getWorkspace } from '../state/context.ts';
  import type { View } from '../state/view.svelte.ts';
  import { t } from '../text/language.ts';
  import Card from './Card.svelte';
  import { cull, sightOf } from './culling.ts';
  import Dots from './Dots.svelte';
  import { frame, MIN_ZOOM, reveal } from './frame.ts';
  import { type Box, MANY_NODES } from './layout.ts';
  import { Stage, setStage } from './stage.svelte.ts';
  import Wire from './Wire.svelte';

  /** On a narrow screen, this much of the window is left above the sheet that shows a selection. */
  const ABOVE_SHEET = 0.52;
  const MIN_SIGHT = 130;

  const props: { view: View } = $props();
  const view = untrack(() => props.view);
  const workspace = getWorkspace();
  const stage = setStage(new Stage(view, workspace));
  const flow = useSvelteFlow();

  const { width, height } = $derived(stage);
  let section: HTMLElement;
  let viewport = $state.raw({ x: 0, y: 0, zoom: 1 });
  let dots: Dots;
  /** Once the user has panned or zoomed, the view is left where it is. */
  let isSteered = false;

  function toFlowNode([id, { x, y, width, height }]: [string, Box]): Node {
    // Given its size and handles, Svelte Flow need not draw a node to learn them.
    const handles: Node['handles'] = [
      { type: 'target', position: Position.Left, x: 0, y: height / 2 },
      { type: 'source', position: Position.Right, x: width, y: height / 2 },
    ];
    return { id, type: 'card', position: { x, y }, data: {}, width, height, measured: { width, height }, handles };
  }

  // As text, so that only a change of value is a change.
  const sight = $derived(stage.placed.size > MANY_NODES ? JSON.stringify(sightOf(viewport, { width, height })) : '');
  const drawn = $derived(sight ? cull(stage.placed, stage.edges, JSON.parse(sight)) : undefined);
  let nodes = $derived([...stage.placed].filter(([id]) => drawn?.ids.has(id) ?? true).map(toFlowNode));
  let edges: Edge[] = $derived(
    (drawn ?? stage).edges.map((edge) => ({
      id: edge.id,
      source: edge.from,
      target: edge.to,
      type: 'wire',
      data: { edge },
      domAttributes: { 'aria-hidden': true },
    })),
  );

  /** In steps, since each change restyles every label. */
  const roughZoom = $derived(Math.max(Math.floor(viewport.zoom * 10) / 10, 0.1));
  const selected = $derived(view.selection?.type === 'node' ? view.selection.id : undefined);

  /** The height of the graph that the selection's sheet leaves in sight. */
  function clearHeight(): number {
    if (isWide.current) return height;
    const room = () => innerHeight * ABOVE_SHEET - section.getBoundingClientRect().top;
    if (room() < MIN_SIGHT || section.getBoundingClientRect().top < 0) section.scrollIntoView();
    return Math.min(room(), height);
  }

  function reframe() {
    if (width === 0 || stage.boxes.size === 0) return;
    const framed = isSteered ? viewport : frame(stage, false);
    const box = stage.boxes.get(selected ?? '');
    flow.setViewport(box ? reveal(framed, box, { width, height: clearHeight() }) : framed);
  }

  function fit() {
    // A graph that is framed whole anyway goes on following its changes.
    isSteered = stage.boxes.size > 0 && frame(stage, true).zoom !== frame(stage, false).zoom;
    if (stage.boxes.size > 0) flow.setViewport(frame(stage, true));
  }

  $effect(() => {
    void [view.query, view.focus, view.explanation];
    isSteered = false;
  });

  $effect(() => {
    void [stage.layout, stage.placed === stage.layout.boxes, view.explanation, selected, width, height];
    untrack(reframe);
  });

  function drag({ targetNode }: { targetNode: Node | null }) {
    const box = stage.placed.get(targetNode?.id ?? '');
    if (targetNode && box) stage.dragged = [targetNode.id, { ...box, ...targetNode.position }];
  }

  function drop() {
    isSteered = true;
    workspace.attempt(() => workspace.edit((editor) => editor.pin(stage.boxes)));
    stage.dragged = undefined;
  }

  const onconnectstart: OnConnectStart = (_, { nodeId }) => {
    const from = view.whole.nodes.get(nodeId ?? '');
    if (from?.kind === 'queue' && from.ready + from.unacked > 0) workspace.say(() => t().dragEmpties);
  };

  // Anywhere on a node will do, not just its handle.
  const onconnectend: OnConnectEnd = (event, { fromNode, toNode }) => {
    const { clientX, clientY } = 'changedTouches' in event ? (event.changedTouches[0] as Touch) : event;
    const under = document.elementFromPoint(clientX, clientY)?.closest<HTMLElement>('.svelte-flow__node');
    const [from, to] = [fromNode?.id, under?.dataset.id ?? toNode?.id].map((id) => view.graph.nodes.get(id ?? ''));
    if (!from) return;
    section.focus({ preventScroll: true });
    if (to && from.id !== to.id && TARGETS[from.kind].includes(to.kind)) {
      workspace.attempt(() => workspace.connect(from, to));
    } else workspace.say(() => t().connectsTo[from.kind]);
  };

  function zoom(method: 'zoomIn' | 'zoomOut') {
    isSteered = true;
    flow[method]();
  }
</script>

<section
  class="graph"
  aria-label={t().graph}
  tabindex="-1"
  style:--zoom={roughZoom}
  bind:this={section}
  bind:clientWidth={stage.width}
  bind:clientHeight={stage.height}
>
  <SvelteFlow
    bind:nodes
    bind:edges
    bind:viewport
    nodeTypes={{ card: Card }}
    edgeTypes={{ wire: Wire }}
    minZoom={MIN_ZOOM}
    nodesDraggable={stage.isMovable}
    nodesConnectable={stage.isEditable}
    nodesFocusable={false}
    edgesFocusable={false}
    elementsSelectable={false}
    disableKeyboardA11y
    deleteKey={[]}
    panActivationKey={[]}
    snapGrid={[1, 1]}
    clickConnect={false}
    nodeDragThreshold={4}
    zoomOnDoubleClick={false}
    proOptions={{ hideAttribution: true }}
    onmove={(event) => (isSteered ||= Boolean(event))}
    onclickcapture={(event) => dots.pick(event)}
    onnodedrag={drag}
    onnodedragstop={drop}
    onbeforeconnect={() => false}
    {onconnectstart}
    {onconnectend}
    onedgeclick={({ edge }) => view.select('edge', edge.id)}
    onpaneclick={() => (view.selection = undefined)}
  />
  <Dots bind:this={dots} {viewport} {width} {height} />
  {#if stage.placed.size === 0}
    <p class="empty">{view.query ? t().noMatch : t().emptyGraph}</p>
  {/if}
  <div class="zoom row">
    <IconButton icon={Minus} label={t().zoomOut} onclick={() => zoom('zoomOut')} />
    <IconButton icon={Plus} label={t().zoomIn} onclick={() => zoom('zoomIn')} />
    <IconButton icon={Maximize} label={t().fit} onclick={fit} />
  </div>
  <Toast kind="remark" words={workspace.remark?.text} onexpire={() => (workspace.remark = undefined)} />
  <svg class="unseen" aria-hidden="true">
    {#each ['wire', 'danger', 'exchange', 'accent', 'consumer'] as colour (colour)}
      <marker
        id="arrow-{colour}"
        markerUnits="userSpaceOnUse"
        markerWidth="9"
        markerHeight="10"
        refX="8"
        refY="5"
        orient="auto"
      >
        <path d="M0 .5 9 5 0 9.500z" fill="var(--{colour})" />
      </marker>
    {/each}
  </svg>
</section>

<style>
  .graph {
    --xy-background-color: transparent;
    --xy-connectionline-stroke: var(--accent);
    --xy-connectionline-stroke-width: 2;
    position: relative;
    flex: 1;
    min-height: 0;
    overflow: hidden;
    background: radial-gradient(var(--line) 1.2px, transparent 1.4px) 0 0 / 22px 22px;
    outline: 0;
    contain: strict;
  }

  .empty {
    position: absolute;
    inset: 0;
    display: grid;
    place-items: center;
    color: var(--muted);
    pointer-events: none;
  }

  .zoom {
    position: absolute;
    right: 12px;
    bottom: 6px;
    z-index: 6;
    gap: 0;
    border: 1px solid var(--line);
    border-radius: 9px;
    background: var(--surface);
    color: var(--muted);
  }

  @media (width < 1000px) {
    .graph {
      flex: none;
      height: max(440px, 100svh - 290px);
    }
  }
</style>
