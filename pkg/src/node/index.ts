export type { Endpoint } from '../engine/transport.ts';
export type { Interception, InterceptOptions } from '../net/intercept-options.ts';
export type { ShovelEnd, ShovelSource, ShovelTarget } from '../shovel/options.ts';
export type { Shovel } from '../shovel/shovel.ts';
export { intercept } from './intercept.ts';
export { type Listener, type ListenOptions, listen } from './listen.ts';
export { type ShovelOptions, shovel } from './shovel.ts';
