// A queue's messages as the broker lists them, and what their headers say of their deaths.
import type { JsonObject } from 'leveret';
import { isTable } from '../../design/json.ts';
import type { MessageData } from '../../sources/source.ts';

export interface Listed extends MessageData {
  id: number;
  size: number;
  redelivered: boolean;
}

export interface MessagePage {
  /** Ids mean something only with this. */
  edition: string;
  /** Every message that is counted in `total` has a lower id. */
  end: number;
  total: number;
  messages: Listed[];
}

/** What an action is for, as it was when the user asked. */
export interface Choice {
  count: number;
  /** The queues that they died in, as far as they are on show. */
  origins: string[];
  request: { edition: string } & ({ ids: number[] } | { end: number });
}

export interface Death {
  reason: string;
  queue: string;
  count: number;
  /** In seconds since 1970. */
  time: number;
}

export const messagesPath = (vhost: string, queue: string): string[] => ['live', vhost, 'queues', queue, 'messages'];

/** The latest first. A client can publish any header, so nothing about this one is taken for granted. */
export function deathsOf({ properties: { headers } }: MessageData): Death[] {
  const deaths = isTable(headers) ? headers['x-death'] : undefined;
  return (Array.isArray(deaths) ? deaths : []).filter(isTable).map(({ reason, queue, count, time }: JsonObject) => ({
    reason: typeof reason === 'string' ? reason : '',
    queue: typeof queue === 'string' ? queue : '',
    count: typeof count === 'number' ? count : 1,
    time: typeof time === 'number' ? time : 0,
  }));
}

export const originsOf = (messages: Listed[]): string[] => [
  ...new Set(messages.flatMap((message) => deathsOf(message)[0]?.queue ?? [])),
];

export const choiceOf = (edition: string, messages: Listed[]): Choice => ({
  count: messages.length,
  origins: originsOf(messages),
  request: { edition, ids: messages.map(({ id }) => id) },
});
