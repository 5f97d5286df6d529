export { type Interception, type InterceptOptions, intercept } from './intercept.ts';
export { type Listener, type ListenOptions, listen } from './listen.ts';
