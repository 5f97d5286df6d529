/** A browser has no way to follow a handler's promises. */
export const watchHandlers = (): (() => void) => () => {};
