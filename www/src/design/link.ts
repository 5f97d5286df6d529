// A design as the fragment of a link, which a browser sends to no server.
import { type Design, MAX_BYTES, parseDesign } from './schema.ts';

export async function toFragment(design: Design): Promise<string> {
  const packed = new Blob([JSON.stringify(design)]).stream().pipeThrough(new CompressionStream('deflate'));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
  return base64.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
}

export async function fromFragment(fragment: string): Promise<Design> {
  const bytes = Uint8Array.from(atob(fragment.replaceAll('-', '+').replaceAll('_', '/')), (char) => char.charCodeAt(0));
  let text = '';
  const collect = new WritableStream<string>({
    write(chunk) {
      text += chunk;
      if (text.length > MAX_BYTES) throw new RangeError(`It unpacks to over ${MAX_BYTES / 1e6} MB`);
    },
  });
  await new Blob([bytes])
    .stream()
    .pipeThrough(new DecompressionStream('deflate'))
    .pipeThrough(new TextDecoderStream())
    .pipeTo(collect);
  return parseDesign(JSON.parse(text));
}
