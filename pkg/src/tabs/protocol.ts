// What tabs say to each other. All of them hear the lobby, and each has a line of its own to the tab that holds the store.
import { openBroadcast } from './broadcast.ts';
import type { Copy } from './copies.ts';
import type { PackedError } from './errors.ts';

/** Goes up with any change to what is said, because a tab of an older deployment may still be open. */
export const VERSION = 1;

/** The bytes of a socket that may be on their way between two tabs, in each direction. */
export const SOCKET_WINDOW = 256 << 10;

/** A term is one tab's time as the holder. Its id is the name of a lock that the tab keeps until it has closed the store. */
export type Announcement =
  | { type: 'who' }
  | { type: 'opening'; term: string }
  /** `fencedOut` are the terms that it took over from while their tabs were frozen. They may yet wake and speak. */
  | { type: 'holding'; term: string; fencedOut: readonly string[]; lines: readonly string[] }
  /** `tab` is the name of a lock that the tab keeps for as long as it is there. */
  | { type: 'join'; term: string; tab: string; line: string };

/** A call of a method of `Service`. With an id of 0, it wants no answer. */
export type Request = [id: number, method: string, args: readonly unknown[]];

/** News for a consumer, a socket or a shovel. */
export type News =
  | { type: 'delivery'; copy: Copy }
  | { type: 'cancelled' }
  | { type: 'bytes'; bytes: Uint8Array }
  | { type: 'taken'; length: number }
  | { type: 'end' | 'reset' }
  | { type: 'progress'; moved: number; isRunning: boolean }
  | { type: 'failure'; error: PackedError };

export type Notice =
  | { type: 'welcome' }
  | { type: 'answer'; id: number; value?: unknown; error?: PackedError }
  | { type: 'news'; token: number; news: News }
  /** The holder is ending the line, and has run no call after `lastRun`. */
  | { type: 'goodbye'; lastRun: number };

export interface Lobby {
  announce(announcement: Announcement): void;
  close(): void;
}

export function openLobby(name: string, hear: (announcement: Announcement, version: unknown) => void): Lobby {
  type Versioned = Announcement & { version: unknown };
  const { post, close } = openBroadcast<Versioned, Versioned>(`leveret:${name}`, (heard) => hear(heard, heard.version));
  return { announce: (announcement) => post({ ...announcement, version: VERSION }), close };
}

/** Calls back when a lock has been let go, or its tab has gone. Returns a function that stops the waiting. */
export function whenReleased(lock: string, callback: () => void): () => void {
  const waiting = new AbortController();
  navigator.locks
    .request(lock, { mode: 'shared', signal: waiting.signal }, () => {})
    .then(
      () => waiting.signal.aborted || callback(),
      () => {},
    );
  return () => waiting.abort();
}
