import type { Engine } from '../engine/engine.ts';
import { indent, section } from '../show.ts';

interface Refused {
  /** These are null for a client that had no connection yet. */
  client: string | null;
  connection: number | null;
  /** It is null unless only a channel was closed. */
  channel: number | null;
  /** It is false if only a frame was dropped. */
  closed: boolean;
  code: number;
  message: string;
}

/** The channels and connections that the broker has closed with an error, as a section. */
export function showRefusals(engine: Engine): string {
  const refused: Refused[] = engine.isOpen ? engine.call((core) => core.refusals()) : [];
  return section('The broker refused', refused, ({ client, connection, channel, closed, code, message }) => {
    const whose = `connection ${connection === null ? '' : `${connection} `}('${client}')`;
    const ended = channel === null ? whose : `channel ${channel} of ${whose}`;
    const outcome = closed ? `closed ${ended}` : `dropped that frame of ${whose}`;
    return `${code} ${message.trim()}${indent(client === null ? 'and turned a new connection away' : `and ${outcome}`)}`;
  });
}
