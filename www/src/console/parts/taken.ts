import { TranslatedError } from '../../text/errors.ts';
import { code } from '../../text/phrases.ts';
import { w } from '../text/words.ts';

/** A `PUT` replaces what has that name, which is never what someone means by adding. */
export function checkIsFree(name: string, existing: { name: string }[] = []): void {
  if (existing.some((each) => each.name === name)) throw new TranslatedError(() => w().taken(code(name)));
}
