import type { IncomingMessage } from 'node:http';
import { TextDecoder } from '#platform';
import * as check from '../check.ts';
import type { FieldTable } from '../types/message.ts';
import { badRequest, HttpError } from './errors.ts';

/** Room for the largest message in Base64. */
const MAX_BODY = 24 * 2 ** 20;

const tooLarge = (): HttpError =>
  new HttpError(413, 'payload_too_large', `a request's body can be at most ${MAX_BODY} bytes`);

/** The fields of a request's JSON object. An empty body has none. */
export async function readFields(request: IncomingMessage): Promise<Fields> {
  if (Number(request.headers['content-length']) > MAX_BODY) throw tooLarge();
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    if (size > MAX_BODY) throw tooLarge();
    chunks.push(chunk);
  }
  const type = request.headers['content-type'] ?? '';
  const body = Buffer.concat(chunks);
  try {
    const text = type.startsWith('multipart/form-data')
      ? await uploadedFile(body, type)
      : new TextDecoder('utf-8', { fatal: true }).decode(body);
    return new Fields(check.record(JSON.parse(text || '{}'), 'body'));
  } catch {
    // The parser's message can quote the body, passwords and all.
    throw badRequest('not_json');
  }
}

/** As `curl -F file=@definitions.json` sends it. */
async function uploadedFile(body: Buffer<ArrayBuffer>, type: string): Promise<string> {
  const form = await new Response(body, { headers: { 'content-type': type } }).formData();
  return new Response(form.get('file') ?? 'null').text();
}

/** Reads fields as leniently as RabbitMQ does: scripts often send `"true"`, `"1"`, or `[]` for an empty object. */
export class Fields {
  readonly all: Record<string, unknown>;

  constructor(all: Record<string, unknown>) {
    this.all = all;
  }

  #get(key: string, fallback: unknown): unknown {
    const value = this.all[key] ?? fallback;
    if (value === undefined) throw badRequest(`${key} is missing`);
    return value;
  }

  text(key: string, fallback?: string): string {
    return check.secret(this.#get(key, fallback), key);
  }

  choice<const T extends string>(key: string, ...choices: T[]): T {
    return check.oneOf(...choices)(this.#get(key, undefined), key);
  }

  flag(key: string): boolean {
    const value = this.#get(key, false);
    return value === 'true' || (value !== 'false' && check.flag(value, key));
  }

  integer(key: string, fallback?: number): number {
    const value = this.#get(key, fallback);
    return check.signed(typeof value === 'string' && /^-?\d+$/.test(value) ? Number(value) : value, key);
  }

  count(key: string, fallback?: number): number {
    return check.count(this.integer(key, fallback), key);
  }

  table(key: string, fallback?: FieldTable): FieldTable {
    const value = this.#get(key, fallback);
    return Array.isArray(value) && value.length === 0 ? {} : (check.record(value, key) as FieldTable);
  }

  /** A list, or one string with commas. */
  names(key: string, fallback?: string[]): string[] {
    const value = this.#get(key, fallback);
    const names = typeof value === 'string' ? value.split(',').map((name) => name.trim()) : value;
    return check.listOf(check.name)(names, key).filter(Boolean);
  }
}
