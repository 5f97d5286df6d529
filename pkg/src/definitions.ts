import { TextDecoder } from '#platform';
import { isRecord, wrongType } from './check.ts';
import { asBytes } from './codec/bytes.ts';

const notUtf8 = (): Error =>
  new SyntaxError('the definitions are in another encoding, such as UTF-16; save the file as UTF-8');

function decode(bytes: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw notUtf8();
  }
}

/** A definitions file as plain JSON data, whether it is given as an object, as text or as bytes. */
export function parseDefinitions(definitions: unknown): unknown {
  const bytes = asBytes(definitions);
  const text = bytes ? decode(bytes) : isRecord(definitions) ? JSON.stringify(definitions) : definitions;
  if (typeof text !== 'string') throw wrongType('definitions', 'an object, text or bytes', definitions);
  if (text.slice(0, 4).includes('\0')) throw notUtf8();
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
