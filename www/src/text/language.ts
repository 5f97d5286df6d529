import { Preference } from '../preferences/preference.svelte.ts';
import { en } from './en.ts';
import { zh } from './zh.ts';

const TEXTS = { en, 'zh-Hans': zh };

export const language = new Preference('leveret.language', ['en', 'zh-Hans'], () =>
  navigator.languages.find((tag) => /^(en|zh)\b/.test(tag))?.startsWith('zh') ? 'zh-Hans' : 'en',
);

/** The page's words, in the language of the moment. */
export const t = () => TEXTS[language.current];
