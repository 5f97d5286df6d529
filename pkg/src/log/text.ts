/** Escapes what a terminal would act on, or what would start a line or reverse its text. JSON stays valid. */
export function printable(text: string): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, escaped);
}

/** Hides the password of each URL in the text. */
export const withoutPasswords = (text: string): string => text.replace(/(:\/\/[^\s:/]*:)\S*@/g, '$1***@');
