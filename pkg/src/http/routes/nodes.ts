import { NODE, type Site } from '../route.ts';

export const clusterName = (_site: Site): string => NODE;

/** In milliseconds. */
export const uptimeOf = ({ since }: Site): number => Math.round((process.uptime() - since) * 1000);
