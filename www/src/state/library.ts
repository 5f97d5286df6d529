// The user's designs, as the browser keeps them. Each has a key of its own, so tabs never write over each other's.
import { type Example, isExample } from '../design/examples.ts';
import { isTable } from '../design/json.ts';
import { Mistake } from '../design/mistake.ts';
import { type Design, parseDesign } from '../design/schema.ts';

export interface Work {
  design: Design;
  vhost: string;
  name?: string;
  /** The example that it began as. */
  example?: Example;
  /** Where it is kept, and the design as this tab last read or wrote it there. */
  saved?: { id: string; text: string };
}

export interface Listing {
  id: string;
  /** Undefined if it cannot be read. */
  name?: string;
  changedAt: number;
  queues: number;
}

/** Whatever is in the browser may have been damaged, so none of this is certain. */
interface Stored {
  name?: unknown;
  changedAt?: unknown;
  example?: unknown;
  isEdited?: unknown;
  design?: { queues?: unknown[] };
  /** Text that was not JSON. */
  damaged?: string;
}

/** What a tab has open: a saved design, an example as it comes, or with neither, a blank page. */
export interface Bookmark {
  id?: string;
  example?: string;
  vhost?: string;
}

const PREFIX = 'leveret.design.';
const BOOKMARK = 'leveret.open';
/** Version 0.1 kept one design, and the one that it had replaced, under this key. */
const SINGLE_SLOT = 'leveret.work';

/** `crypto.randomUUID` is missing from a page that a broker serves over plain HTTP. */
const newId = (): string => crypto.getRandomValues(new Uint32Array(2)).join('-');

function parseLoosely(text: string | null): object {
  try {
    const parsed: unknown = JSON.parse(text ?? '');
    return isTable(parsed) ? parsed : {};
  } catch {
    return {};
  }
}

const read = (id: string): Stored => parseLoosely(localStorage.getItem(PREFIX + id));

function write(id: string, stored: Stored): void {
  try {
    localStorage.setItem(PREFIX + id, JSON.stringify(stored));
  } catch (cause) {
    throw new Mistake({ kind: 'storage' }, { cause });
  }
}

const ids = (): string[] =>
  Object.keys(localStorage).flatMap((key) => (key.startsWith(PREFIX) ? [key.slice(PREFIX.length)] : []));

export const has = (id: string): boolean => localStorage.getItem(PREFIX + id) !== null;

/** The most recently changed first. */
export function list(): Listing[] {
  return ids()
    .map((id) => {
      const { name, changedAt, design } = read(id);
      const queues = Number(design?.queues?.length ?? 0);
      return { id, name: typeof name === 'string' ? name : undefined, changedAt: Number(changedAt) || 0, queues };
    })
    .sort((one, other) => other.changedAt - one.changedAt);
}

function freeName(wanted: string): string {
  const taken = new Set(list().map(({ name }) => name));
  let name = wanted;
  for (let number = 2; taken.has(name); number++) name = `${wanted} ${number}`;
  return name;
}

export function load(id: string, vhost?: string): Work {
  const stored = read(id);
  const design = parseDesign(stored.design ?? null);
  return {
    design,
    vhost: design.vhosts.find((each) => each === vhost) ?? (design.vhosts[0] as string),
    name: String(stored.name),
    example: isExample(stored.example) ? stored.example : undefined,
    saved: { id, text: JSON.stringify(stored.design) },
  };
}

function put(id: string, work: Work, name: string, isEdited: boolean): Work {
  write(id, { name, changedAt: Date.now(), example: work.example, isEdited, design: work.design });
  return { ...work, name, saved: { id, text: JSON.stringify(work.design) } };
}

const addCopy = (work: Work, name: string): Work => put(newId(), work, freeName(name), true);

/** Keeps what a file or a link has brought, unless it is there already, untouched. */
export function keepOpened(work: Work, name: string): Work {
  const text = JSON.stringify(work.design);
  const isTwin = ({ isEdited, design }: Stored) => isEdited === false && JSON.stringify(design) === text;
  const twin = ids().find((id) => isTwin(read(id)));
  return twin ? load(twin) : put(newId(), work, freeName(name), false);
}

/** Keeps edited work. If another tab has changed the design since, this one becomes a copy, and both stay. */
export function keepEdited(work: Work, name: string): Work {
  const { saved } = work;
  if (!saved) return addCopy(work, name);
  if (!has(saved.id)) return put(saved.id, work, freeName(name), true);
  const stored = read(saved.id);
  if (JSON.stringify(stored.design) !== saved.text) return addCopy(work, name);
  return put(saved.id, work, String(stored.name), true);
}

export const rename = (id: string, name: string): void => write(id, { ...read(id), name });

export const remove = (id: string): void => localStorage.removeItem(PREFIX + id);

/** A reload opens what its own tab had, and a new tab what any tab opened last. */
export function bookmark(): Bookmark | undefined {
  const text = sessionStorage.getItem(BOOKMARK) ?? localStorage.getItem(BOOKMARK);
  return text === null ? undefined : parseLoosely(text);
}

export function setBookmark(mark: Bookmark): void {
  try {
    for (const storage of [sessionStorage, localStorage]) storage.setItem(BOOKMARK, JSON.stringify(mark));
  } catch {
    // Only the place is lost. A design that cannot be saved has a message of its own.
  }
}

/** Moves the designs of the single slot into the list, unchecked, so that even a damaged one is kept. */
export function adoptSingleSlot(nameFor: (example: unknown) => string): void {
  const text = localStorage.getItem(SINGLE_SLOT);
  if (text === null) return;
  const { work, replaced }: Partial<Record<'work' | 'replaced', Stored & Bookmark>> = parseLoosely(text);
  const adopt = (stored: Stored): string => {
    const id = newId();
    write(id, { ...stored, name: freeName(nameFor(stored.example)), changedAt: Date.now(), isEdited: true });
    return id;
  };
  // The slot is emptied first, since there may be no room for both.
  localStorage.removeItem(SINGLE_SLOT);
  try {
    if (replaced) adopt(replaced);
    if (work && isExample(work.example) && !work.isEdited) setBookmark({ example: work.example });
    else setBookmark({ id: adopt(work ?? { damaged: text }), vhost: work?.vhost });
  } catch (error) {
    localStorage.setItem(SINGLE_SLOT, text);
    throw error;
  }
}
