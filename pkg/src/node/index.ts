export type { ShovelEnd, ShovelOptions, ShovelSource, ShovelTarget } from '../shovel/options.ts';
export { type Shovel, shovel } from '../shovel/shovel.ts';
export { type Interception, type InterceptOptions, intercept } from './intercept.ts';
export { type Listener, type ListenOptions, listen } from './listen.ts';
