import type { Link } from '../sources/nodes.ts';

const PLAIN = { colour: 'wire', dashes: 'none' };

/** How each kind of edge is drawn. A colour is the name of a variable of the style sheet. */
export const STROKES: Record<Link['kind'], typeof PLAIN> = {
  publish: PLAIN,
  binding: PLAIN,
  default: PLAIN,
  consume: PLAIN,
  'dead-letter': { colour: 'danger', dashes: '7 5' },
  alternate: { colour: 'exchange', dashes: '2 4' },
};
