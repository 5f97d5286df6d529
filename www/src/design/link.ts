// A design as the fragment of a link, which a browser sends to no server.
import { isTable } from './json.ts';
import { Mistake } from './mistake.ts';
import { type Design, MAX_BYTES, parseDesign } from './schema.ts';

export interface Shared {
  design: Design;
  name?: string;
}

export async function toFragment({ design, name }: Shared): Promise<string> {
  const packed = new Blob([JSON.stringify({ ...design, name })]).stream().pipeThrough(new CompressionStream('deflate'));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
  return base64.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
}

/** A link that is copied out of a sentence may bring its full stop or its bracket along. */
export const withoutPunctuation = (value: string): string => value.replace(/[^\w-].*/s, '');

async function unpack(fragment: string): Promise<unknown> {
  const bytes = Uint8Array.from(atob(fragment.replaceAll('-', '+').replaceAll('_', '/')), (char) => char.charCodeAt(0));
  let text = '';
  const collect = new WritableStream<string>({
    write(chunk) {
      text += chunk;
      if (text.length > MAX_BYTES) throw new Mistake({ kind: 'too-large', megabytes: MAX_BYTES / 1e6 });
    },
  });
  await new Blob([bytes])
    .stream()
    .pipeThrough(new DecompressionStream('deflate'))
    .pipeThrough(new TextDecoderStream())
    .pipeTo(collect);
  return JSON.parse(text);
}

export async function fromFragment(fragment: string): Promise<Shared> {
  const data = await unpack(fragment).catch((cause) => {
    throw cause instanceof Mistake ? cause : new Mistake({ kind: 'cut-link' }, { cause });
  });
  return { design: parseDesign(data), name: isTable(data) && typeof data.name === 'string' ? data.name : undefined };
}

/** Where the playground is when a broker serves the page, whose plain address is then the console's. */
export const PLAYGROUND = '#playground';

export const isOfPlayground = (hash: string): boolean => /^#(playground|example=|design=)/.test(hash);
