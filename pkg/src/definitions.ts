import { isRecord, wrongType } from './check.ts';
import { asBytes } from './codec/bytes.ts';
import { asText } from './utf8.ts';

/** A definitions file as plain JSON data, whether it is given as an object, as text or as bytes. */
export function parseDefinitions(definitions: unknown): unknown {
  const bytes = asBytes(definitions);
  const text = bytes ? asText(bytes) : isRecord(definitions) ? JSON.stringify(definitions) : definitions;
  if (!bytes && typeof text !== 'string') throw wrongType('definitions', 'an object, text or bytes', definitions);
  // UTF-16 with no byte order mark is valid UTF-8, full of zeros.
  if (typeof text !== 'string' || text.slice(0, 4).includes('\0')) {
    throw new SyntaxError('the definitions are in another encoding, such as UTF-16; save the file as UTF-8');
  }
  if (!bytes && /\.json$/i.test(text)) throw new TypeError("definitions must be a file's contents, not its path");
  try {
    return JSON.parse(text.replace(/^\uFEFF/, ''));
  } catch (error) {
    // The parser's message can quote the file, passwords and all.
    const [, position] = /position (\d+)/.exec(String(error)) ?? [];
    const where = position ? ` at line ${text.slice(0, Number(position)).split('\n').length}` : '';
    throw new SyntaxError(
      `the definitions are not valid JSON${where}: ${(error as Error).message.replace(/, \.*".*/s, '')}`,
    );
  }
}
