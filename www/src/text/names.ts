// Showing a name or a key so that all of it can be read, and no two look alike.

/** What cannot be seen, or can be taken for a plain space. */
const UNSEEN = /[\p{C}\p{Default_Ignorable_Code_Point}]|[^\S ]/gu;
/** Spaces that a browser would fold away, and the marks that the page puts round names. */
const MISLEADING = /^$|^[ "(（]| $| {2}/;

/** The text itself, or in quotes and with escapes if it could be taken for another. */
export function distinct(text: string): string {
  if (!MISLEADING.test(text) && text.search(UNSEEN) < 0) return text;
  return JSON.stringify(text)
    .replace(UNSEEN, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`)
    .replace(/ (?= )/g, '␣');
}

/** The pieces between which a name is best broken. */
export const wordsOf = (name: string): string[] => name.split(/(?<=[.:/_ =,-])(?![.:/_ =,-])/);

/** Breaks text into lines that `fit`: after a dot if it can, else after other punctuation, else anywhere. */
export function wrap(text: string, fits: (line: string) => boolean): string[] {
  if (fits(text)) return [text];
  const pieces = text
    .split(/(?<=\.)/)
    .flatMap((part) => (fits(part) ? [part] : wordsOf(part)))
    .flatMap((word) => (fits(word) ? [word] : [...word]));
  const lines: string[] = [];
  for (const piece of pieces) {
    const last = lines.at(-1);
    if (last !== undefined && fits(last + piece)) lines[lines.length - 1] = last + piece;
    else lines.push(piece);
  }
  return lines;
}

/** Sorts `queue-2` before `queue-10`. */
export const byName = new Intl.Collator('en', { numeric: true }).compare;
