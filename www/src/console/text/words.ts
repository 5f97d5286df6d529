import { language } from '../../text/language.ts';
import { en } from './en.ts';
import { zh } from './zh.ts';

const WORDS = { en, 'zh-Hans': zh };

/** The words that only the console has, in the language of the moment. The rest are the playground's. */
export const w = () => WORDS[language.current];
