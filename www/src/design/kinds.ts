export const KINDS = ['producer', 'exchange', 'queue', 'consumer'] as const;
export type Kind = (typeof KINDS)[number];
export type NodeId = string;

/** Escaped, because Svelte Flow puts ids in selectors. */
export const nodeId = (kind: Kind, name: string): NodeId => `${kind}:${encodeURIComponent(name.toWellFormed())}`;
