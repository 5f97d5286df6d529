import { type Dot, FLASH_TIME, HOP_TIME } from '../state/traffic.ts';
import { t } from '../text/language.ts';
import type { Point } from './layout.ts';
import type { Route } from './route.ts';
import type { Stage } from './stage.svelte.ts';

export interface Look {
  surface: string;
  text: string;
  danger: string;
  warning: string;
  font: string;
  /** Nothing glides: a dot stands still on the edge that it is on. */
  isStill: boolean;
}

const RADIUS = 6.5;
/** With more dots than this, their keys would be clutter. */
const MAX_LABELLED = 24;
/** A longer key is not shown at all, since its start would look like any other's. */
const MAX_KEY_LENGTH = 32;

/** The dots that are under way, and where each is. */
export function placeDots({ view, routes }: Stage, isStill: boolean): (Point & { dot: Dot; route: Route })[] {
  const { dots, now } = view.traffic;
  return dots.flatMap((dot) => {
    const route = routes.get(dot.edge);
    if (!route || dot.start > now) return [];
    const part = isStill ? 0.25 : (now - dot.start) / HOP_TIME;
    return [{ ...route.at(dot.isBackwards ? 1 - part : part), dot, route }];
  });
}

function passBehindLabel(context: CanvasRenderingContext2D, { label, labelSize }: Route, { x, y }: Point): void {
  if (!labelSize) return;
  const { width, height } = labelSize;
  if (Math.abs(x - label.x) > width / 2 + RADIUS || Math.abs(y - label.y) > height / 2 + RADIUS) return;
  context.beginPath();
  context.rect(x - 2 * RADIUS, y - 2 * RADIUS, 4 * RADIUS, 4 * RADIUS);
  context.rect(label.x - width / 2, label.y - height / 2, width, height);
  context.clip('evenodd');
}

/** Keeps a value a margin inside two ends, or midway if they are too close for that. */
function keepBetween(value: number, one: number, other: number, margin: number): number {
  const middle = (one + other) / 2;
  const room = Math.max(Math.abs(one - other) / 2 - margin, 0);
  return Math.min(Math.max(value, middle - room), middle + room);
}

export function paint(context: CanvasRenderingContext2D, stage: Stage, look: Look): void {
  const { journal, traffic, selection } = stage.view;
  const placed = placeDots(stage, look.isStill);
  context.font = `600 11px ${look.font}`;
  context.textAlign = 'center';
  context.textBaseline = 'middle';
  context.lineWidth = 2;

  const widthOf = (text: string): number => context.measureText(text).width + 12;
  const pill = (text: string, { x, y }: Point, fill: string, ink: string): void => {
    const width = widthOf(text);
    context.beginPath();
    context.roundRect(x - width / 2, y - 9, width, 18, 9);
    context.fillStyle = fill;
    context.fill();
    context.fillStyle = ink;
    context.fillText(text, x, y + 0.5);
  };

  for (const { x, y, dot, route } of placed) {
    context.save();
    passBehindLabel(context, route, { x, y });
    context.beginPath();
    context.arc(x, y, RADIUS, 0, 2 * Math.PI);
    context.fillStyle = journal.colourOf(dot.event.message);
    context.strokeStyle = selection?.id === dot.event.id ? look.text : look.surface;
    context.fill();
    context.stroke();
    context.restore();
  }

  // On its way from a producer, the newest dot on each edge carries its key.
  const keyed = placed.length > MAX_LABELLED ? [] : placed.filter(({ dot }) => dot.event.type === 'published');
  for (const { x, y, dot, route } of new Map(keyed.map((each) => [each.dot.edge, each])).values()) {
    const key = dot.event.message.routingKey;
    if (key === '' || key.length > MAX_KEY_LENGTH) continue;
    const half = widthOf(key) / 2;
    const [start, end] = [route.at(0), route.at(1)];
    const place = stage.layout.style.isVertical
      ? { x: x + half + 11, y: keepBetween(y, start.y, end.y, 12) }
      : { x: keepBetween(x, start.x, end.x, half + 2), y: y - 19 };
    pill(key, place, look.text, look.surface);
  }

  for (const { node, word, start } of traffic.flashes) {
    const box = stage.boxes.get(node);
    const age = (traffic.now - start) / FLASH_TIME;
    if (!box || age < 0) continue;
    context.globalAlpha = look.isStill ? 1 : Math.min((1 - age) * 4, 1);
    const place = { x: box.x + box.width / 2, y: box.y - 3 - (look.isStill ? 0 : age * 10) };
    pill(t().events[word], place, word === 'delayed' || word === 'requeued' ? look.warning : look.danger, look.surface);
  }
  context.globalAlpha = 1;
}
