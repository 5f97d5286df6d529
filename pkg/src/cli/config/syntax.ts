// The lines of a `rabbitmq.conf`. No error here quotes one, as it may hold a password.

export type Line = { number: number } & ({ key: string; value: string } | { include: string });

const END = String.raw`[^\S\n]*(?:#.*)?(?:\n|$)`;
const BLANK = new RegExp(END, 'y');
const INCLUDE = new RegExp(String.raw`[^\S\n]*include[^\S\n]+([^\s#=]+)${END}`, 'y');
/** In a key, `\.` is a dot that is part of a word, as in a user's name. */
const KEY = /[^\S\n]*((?:[\w.-]|\\\.)+)[^\S\n]*=[^\S\n]*/y;
/** Three quotes can span lines. Outside quotes, `#` starts a comment even in the middle of a word. */
const VALUE = new RegExp(String.raw`(?:'''\n?([\s\S]*?)\n?'''|'([^'\n]*)'|"([^"\n]*)"|([^#\n]*))${END}`, 'y');

function decode(bytes: Uint8Array, path: string): string {
  const text = new TextDecoder().decode(bytes);
  if (text.includes('\0')) throw new Error(`${path} is in another encoding, such as UTF-16; save it as UTF-8`);
  return text.replace(/\r\n?/g, '\n');
}

export function parseLines(bytes: Uint8Array, path: string): Line[] {
  const text = decode(bytes, path);
  const lines: Line[] = [];
  let [position, nextNumber] = [0, 1];
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = position;
    const match = pattern.exec(text);
    if (match) position += match[0].length;
    if (match) nextNumber += match[0].split('\n').length - 1;
    return match;
  };
  while (position < text.length) {
    const number = nextNumber;
    const refuse = (why: string): Error => new Error(`${path}:${number}: ${why}`);
    if (take(BLANK)) continue;
    const include = take(INCLUDE)?.[1];
    if (include) {
      lines.push({ number, include });
      continue;
    }
    const key = take(KEY)?.[1];
    if (!key) {
      const isErlang = /^\s*(%|\[\s*(\{|%|\]))/.test(text.slice(position));
      throw refuse(
        isErlang ? "this is RabbitMQ's Erlang format; only 'key = value' is read" : "expected 'key = value'",
      );
    }
    const [, block, single, double, bare = ''] = take(VALUE) ?? [];
    const quoted = block ?? single ?? double;
    if (quoted === undefined && bare === '') throw refuse(`${key} has no value`);
    const value = quoted ?? bare.trimEnd();
    if (value.includes('\uFFFD')) throw refuse(`the value of ${key} is not UTF-8; save the file as UTF-8`);
    lines.push({ number, key, value });
  }
  return lines;
}
