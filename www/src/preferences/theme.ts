import { MediaQuery } from 'svelte/reactivity';
import { Preference } from './preference.svelte.ts';

const prefersDark = new MediaQuery('prefers-color-scheme: dark');

export const theme = new Preference('leveret.theme', ['light', 'dark'], () => (prefersDark.current ? 'dark' : 'light'));

/** The value of one of the style sheet's variables, for drawing on a canvas. */
export const cssValue = (name: string): string => getComputedStyle(document.documentElement).getPropertyValue(name);
