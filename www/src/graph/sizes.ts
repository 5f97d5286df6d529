// How large cards and labels are. Nothing is cut short: a long name takes more lines.
import type { Kind, NodeId } from '../design/kinds.ts';
import type { Node } from '../sources/nodes.ts';
import type { Edge } from '../state/graph.ts';
import { nameOf } from '../text/format.ts';
import { wrap } from '../text/names.ts';
import { labelWidth, narrowNameWidth, summaryWidth, wideNameWidth } from './measure.ts';
import { widestSummaryOf } from './summary.ts';

export interface Size {
  width: number;
  height: number;
}

export interface Style {
  /** Whether messages flow downwards. */
  isVertical: boolean;
  isNarrow: boolean;
  minWidth: number;
  /** The widths at which a name and a label wrap. */
  nameWidth: number;
  labelWidth: number;
  /** With a name of one line. */
  heights: Record<Kind, number>;
  /** The room between one rank of cards and the next, and between two cards of a rank. */
  rankGap: number;
  nodeGap: number;
}

export const ACROSS: Style = {
  isVertical: false,
  isNarrow: false,
  minWidth: 164,
  nameWidth: 150,
  labelWidth: 140,
  heights: { producer: 58, exchange: 58, queue: 84, consumer: 84 },
  rankGap: 84,
  nodeGap: 28,
};
export const DOWN: Style = { ...ACROSS, isVertical: true, nameWidth: 260, labelWidth: 260, rankGap: 48, nodeGap: 16 };
export const PHONE: Style = {
  isVertical: true,
  isNarrow: true,
  minWidth: 122,
  nameWidth: 125,
  labelWidth: 140,
  heights: { producer: 54, exchange: 54, queue: 90, consumer: 76 },
  rankGap: 54,
  nodeGap: 8,
};

const NAME_LINE = 17;
const LABEL_LINE = 16;
/** An edge with more keys than this shows some and counts the rest. */
const MAX_KEYS = 6;
/** No key is longer. A header's value may be, and is read whole in the edge's panel. */
const MAX_KEY_LENGTH = 260;

/** Cards of one kind are as wide as the widest needs. A producer's summary wraps instead. */
export function sizeCards(nodes: Node[], style: Style): Map<NodeId, Size & { lines: string[] }> {
  const [measure, besideName, besideSummary] = style.isNarrow ? [narrowNameWidth, 47, 20] : [wideNameWidth, 66, 66];
  const widths = new Map<Kind, number>();
  const named = nodes.map((node) => {
    const lines = wrap(nameOf(node.name), (line) => measure(line) <= style.nameWidth);
    const summary = node.kind === 'producer' ? 0 : summaryWidth(widestSummaryOf(node));
    const width = Math.max(besideName + Math.max(...lines.map(measure)), besideSummary + summary);
    widths.set(node.kind, Math.max(widths.get(node.kind) ?? style.minWidth, width));
    return { node, lines };
  });
  return new Map(
    named.map(({ node: { id, kind }, lines }) => {
      const height = style.heights[kind] + (lines.length - 1) * NAME_LINE;
      return [id, { width: widths.get(kind) as number, height, lines }];
    }),
  );
}

export interface Label {
  /** The lines of each key. */
  keys: string[][];
  size: Size;
}

export function labelOf({ labels }: Edge, style: Style): Label {
  const shown =
    labels.length > MAX_KEYS ? [...labels.slice(0, MAX_KEYS - 1), `+${labels.length - MAX_KEYS + 1}`] : labels;
  const keys = shown
    .map((key) => (key.length > MAX_KEY_LENGTH ? `${key.slice(0, MAX_KEY_LENGTH)}…` : key))
    .map((key) => wrap(key, (line) => labelWidth(line) <= style.labelWidth));
  const widths = keys.flatMap((lines) => lines.map((line, index) => labelWidth(index ? `  ${line}` : line)));
  return { keys, size: { width: Math.max(...widths) + 16, height: widths.length * LABEL_LINE + 6 } };
}
