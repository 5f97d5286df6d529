const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/**
 * How long further signals count as the same one, in milliseconds. Ctrl-C goes to every process of the terminal, and
 * npm then forwards its own copy.
 */
const REPEAT_WINDOW = 500;

/** How often the command looks whether npx is still there, in milliseconds. */
const PARENT_PERIOD = 200;

/** Resolves with the first reason to stop. */
export const nextStop = (): Promise<string> => Promise.race([nextSignal(), exitOfNpx()]);

/**
 * npx runs the command in a shell, and passes a signal only to that. Debian's and Ubuntu's shell then exits without
 * passing it on, which would leave the broker running, with its ports and its store.
 */
function exitOfNpx(): Promise<string> {
  const { npm_lifecycle_event: event, npm_lifecycle_script: script = '' } = process.env;
  const { ppid } = process;
  return new Promise((resolve) => {
    // A program that npx runs passes these variables on, and may mean a broker that it starts to outlive it.
    if (event !== 'npx' || !/^["']?leveret["']?$/.test(script)) return;
    setInterval(() => process.ppid !== ppid && resolve('the exit of npx'), PARENT_PERIOD).unref();
  });
}

/** A later signal is not caught, so it ends the process at once. */
function nextSignal(): Promise<NodeJS.Signals> {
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
