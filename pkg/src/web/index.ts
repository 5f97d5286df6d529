export type { Interception } from '../net/intercept-options.ts';
export type { ShovelEnd, ShovelSource, ShovelTarget } from '../shovel/options.ts';
export type { Shovel } from '../shovel/shovel.ts';
export type { SharedConsumer, SharedMessages } from '../tabs/consumer.ts';
export { TakeoverError } from '../tabs/errors.ts';
export { openShared, type SharedOptions } from '../tabs/open.ts';
export type { SharedBroker } from '../tabs/shared.ts';
export { createWebSocket, type InterceptOptions, intercept } from './intercept.ts';
export { type ShovelOptions, shovel } from './shovel.ts';
