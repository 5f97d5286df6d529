/** Numbered segments of bytes. The core decides what goes in them; `src/store/disk.rs` is the other side. */
export interface Disk {
  readonly segmentSize: number;
  /** The most bytes that may be in use before publishers are blocked. */
  readonly capacity: number;
  /** Each segment's number and then its length. */
  list(): Uint32Array;
  read(segment: number, offset: number, into: Uint8Array): void;
  /** Creates the segment if need be. `bytes` are valid only during the call. */
  append(segment: number, bytes: Uint8Array): void;
  remove(segment: number): void;
  /** What is written later must never be durable unless this, and every removal so far, is too. */
  truncate(segment: number, length: number): void;
  /** Makes durable all that was done before the call. */
  sync(): Promise<void>;
  /** Gives up the location's lock. */
  close(): Promise<void>;
}
