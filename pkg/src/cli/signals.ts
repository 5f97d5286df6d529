const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/**
 * How long further signals count as the same one, in milliseconds. Ctrl-C goes to every process of the terminal, and
 * npm then forwards its own copy.
 */
const REPEAT_WINDOW = 500;

/** Resolves on the first signal to stop. A later one is not caught, so it ends the process at once. */
export function nextSignal(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => {
    const stopCatching = (): void => {
      for (const signal of SIGNALS) process.off(signal, onSignal);
    };
    const onSignal = (signal: NodeJS.Signals): void => {
      setTimeout(stopCatching, REPEAT_WINDOW).unref();
      resolve(signal);
    };
    for (const signal of SIGNALS) process.on(signal, onSignal);
  });
}
