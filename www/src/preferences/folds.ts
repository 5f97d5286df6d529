import { Preference } from './preference.svelte.ts';

const fold = (key: string) => new Preference(key, ['open', 'folded', 'auto'], () => 'auto');

/** Whether the charts and the log are on show. Until the user says, that depends on what is open. */
export const folds = { charts: fold('leveret.charts'), log: fold('leveret.log') };
