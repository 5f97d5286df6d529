import { t } from '../text/language.ts';
import type { Point } from './layout.ts';
import type { Stage } from './stage.svelte.ts';
import { type Dot, FLASH_TIME, HOP_TIME } from './traffic.ts';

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
const MAX_KEY_LENGTH = 16;

/** The dots that are under way, and where each is. */
export function placeDots({ view, routes }: Stage, isStill: boolean): (Point & { dot: Dot })[] {
  const { dots, now } = view.traffic;
  return dots.flatMap((dot) => {
    const route = routes.get(dot.edge);
    if (!route || dot.start > now) return [];
    const part = isStill ? 0.25 : (now - dot.start) / HOP_TIME;
    return [{ ...route.at(dot.isBackwards ? 1 - part : part), dot }];
  });
}

export function paint(context: CanvasRenderingContext2D, stage: Stage, look: Look): void {
  const { journal, traffic, selection } = stage.view;
  const placed = placeDots(stage, look.isStill);
  context.font = `600 11px ${look.font}`;
  context.textAlign = 'center';
  context.textBaseline = 'middle';
  context.lineWidth = 2;

  const pill = (text: string, { x, y }: Point, fill: string, ink: string): void => {
    const width = context.measureText(text).width + 14;
    context.beginPath();
    context.roundRect(x - width / 2, y - 9, width, 18, 9);
    context.fillStyle = fill;
    context.fill();
    context.fillStyle = ink;
    context.fillText(text, x, y + 0.5);
  };

  for (const { x, y, dot } of placed) {
    const { id, type, message } = dot.event;
    context.beginPath();
    context.arc(x, y, RADIUS, 0, 2 * Math.PI);
    context.fillStyle = journal.colourOf(message);
    context.strokeStyle = selection?.id === id ? look.text : look.surface;
    context.fill();
    context.stroke();
    if (type === 'published' && message.routingKey && placed.length <= MAX_LABELLED) {
      const key = message.routingKey;
      pill(
        key.length > MAX_KEY_LENGTH ? `${key.slice(0, MAX_KEY_LENGTH)}…` : key,
        { x, y: y - 19 },
        look.text,
        look.surface,
      );
    }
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
