// The user's work, as the browser keeps it.
import { type Example, isExample } from '../design/examples.ts';
import { type Design, parseDesign } from '../design/schema.ts';

export interface Work {
  design: Design;
  vhost: string;
  /** The example that it began as. */
  example?: Example;
  /** The user has changed it, so no example, file or link can bring it back. */
  isEdited?: boolean;
}

interface Saved {
  work: Work;
  /** The last edited work that something was opened in place of. */
  replaced?: Work;
}

const KEY = 'leveret.work';

const checked = ({ design, vhost, example, isEdited }: Work): Work => ({
  design: parseDesign(design),
  vhost,
  example: isExample(example) ? example : undefined,
  isEdited,
});

export function save(saved: Saved): void {
  localStorage.setItem(KEY, JSON.stringify(saved));
}

export function load(): Saved | undefined {
  const text = localStorage.getItem(KEY);
  if (text === null) return undefined;
  const { work, replaced } = JSON.parse(text);
  return { work: checked(work), replaced: replaced && checked(replaced) };
}
