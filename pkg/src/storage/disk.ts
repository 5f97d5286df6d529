/** Numbered segments of bytes. The core decides what goes in them; `src/store/disk.rs` is the other side. */
export interface Disk {
  readonly segmentSize: number;
  /** The most bytes that may be in use before publishers are blocked. */
  readonly capacity: number;
  /** For the engine to set. It is called when `capacity` has changed, and never during a call from the core. */
  onCapacity?: ((bytes: number) => void) | undefined;
  /** Each segment's number and then its length. */
  list(): Uint32Array;
  read(segment: number, offset: number, into: Uint8Array): void;
  /** Creates the segment if need be. `bytes` are valid only during the call. */
  append(segment: number, bytes: Uint8Array): void;
  /** It may take its time, but no removal may outlast a power cut that an earlier one does not. */
  remove(segment: number): void;
  /** Drops all that follows a place, later segments too. Nothing later is durable unless this and every append is. */
  truncate(segment: number, length: number): void;
  /** Makes durable all that was appended before the call. One runs at a time. */
  sync(): Promise<void>;
  /** Gives up the location's lock. */
  close(): Promise<void>;
}

/** Gives up a lock. */
export type Unlock = () => Promise<void>;

export const inUseError = (text = 'it is in use by another broker'): Error =>
  Object.assign(new Error(text), { code: 'STORE_IN_USE' });

/** Names the location, and keeps the `code` of the cause. */
export function openingError(location: string, cause: unknown): Error {
  const { message, code } = cause as Error & { code?: string };
  return Object.assign(new Error(`cannot open ${location}: ${message}`, { cause }), code && { code });
}
