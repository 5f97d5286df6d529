import { MediaQuery } from 'svelte/reactivity';

/** Panels are beside the graph, rather than under it. The style sheets use the same widths. */
export const isWide = new MediaQuery('width >= 1000px');
export const isPhone = new MediaQuery('width < 700px');
