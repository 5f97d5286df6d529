// The kinds of value that flags and configuration files have.
import { isIP } from 'node:net';
import { RANGES } from '../ranges.ts';

export interface Kind<T> {
  /** Finishes the sentence "It must be …". */
  readonly wanted: string;
  /** Gives nothing for a text that is not of this kind. */
  read(text: string): T | undefined;
}

/** Where to listen. With no host, it is the command's. */
export interface Place {
  host?: string;
  port: number;
  /** The line that has it, if one does. */
  origin?: string;
}

export const [, MAX_MEMORY_LIMIT] = RANGES.memoryLimit;

const within = (value: number, least: number, most: number) => (value >= least && value <= most ? value : undefined);

export function integer(least: number, most = Number.MAX_SAFE_INTEGER): Kind<number> {
  return {
    wanted: `a number ${most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`}`,
    read: (text) => (/^\d+$/.test(text) ? within(Number(text), least, most) : undefined),
  };
}

/** One of some words, each of which stands for a value. */
export function meaning<const T>(words: Record<string, T>): Kind<T> {
  const choices = Object.keys(words);
  return {
    wanted: choices.length > 2 ? `one of ${choices.join(', ')}` : choices.join(' or '),
    read: (text) => (Object.hasOwn(words, text) ? words[text] : undefined),
  };
}

export const oneOf = <const T extends string>(...words: T[]): Kind<T> =>
  meaning(Object.fromEntries(words.map((word) => [word, word])));

export const either = <A, B>(first: Kind<A>, second: Kind<B>): Kind<A | B> => ({
  wanted: `${first.wanted}, or ${second.wanted}`,
  read: (text) => first.read(text) ?? second.read(text),
});

export const matching = (pattern: RegExp, wanted: string): Kind<string> => ({
  wanted,
  read: (text) => (pattern.test(text) ? text : undefined),
});

/** A kind that one of the library's checks knows. */
export const checkedBy = <T>(check: (value: unknown, what: string) => T, wanted: string): Kind<T> => ({
  wanted,
  read(text) {
    try {
      return check(text, '');
    } catch {
      return undefined;
    }
  },
});

/** Bytes. As in RabbitMQ, `MB` and `M` are powers of ten, and `MiB` and `Mi` are powers of two. */
export function size(most: number, wanted: string): Kind<number> {
  return {
    wanted,
    read(text) {
      const [, amount, unit, isBinary] = /^(\d+(?:\.\d+)?) ?(?:([kmgt])(i)?b?)?$/.exec(text.toLowerCase()) ?? [];
      const power = unit ? 'kmgt'.indexOf(unit) + 1 : 0;
      return within(Math.floor(Number(amount) * (isBinary ? 1024 : 1000) ** power), 1, most);
    },
  };
}

export const text: Kind<string> = { wanted: 'text', read: (given) => given };
export const flag: Kind<boolean> = {
  wanted: 'true or false',
  read: (given) => (/^(true|false)$/i.test(given) ? /^t/i.test(given) : undefined),
};
export const none = oneOf('none');
export const port = integer(0, 0xffff);

export const name: Kind<string> = {
  wanted: 'a name of 1 to 255 bytes',
  read: (given) => (within(Buffer.byteLength(given), 1, 255) ? given : undefined),
};

export const fraction: Kind<number> = {
  wanted: 'a fraction from 0 to 1, such as 0.6',
  read: (given) => (/^\d*\.?\d+$/.test(given) ? within(Number(given), 0, 1) : undefined),
};

export const ip: Kind<string> = { wanted: 'an IP address', read: (given) => (isIP(given) ? given : undefined) };

export const place: Kind<Place> = {
  wanted: 'a port from 0 to 65535, or an IP address and a port, such as 127.0.0.1:5672',
  read(given) {
    const [, host, digits = ''] = /^(?:\[?(.*?)\]?:)?(\d+)$/.exec(given) ?? [];
    const number = port.read(digits);
    return number === undefined || (host !== undefined && !isIP(host)) ? undefined : { host, port: number };
  },
};
