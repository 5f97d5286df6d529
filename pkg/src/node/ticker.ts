import * as timers from 'node:timers';
import type { Engine } from '../engine/engine.ts';

// Taken now, before a test can fake them.
const { setInterval, clearInterval } = timers;

const PERIOD = 250;

const tickers = new WeakMap<Engine, { users: number; stop: () => void }>();

/** Tells a broker's sockets how real time passes, for their heartbeats, until the function returned is called. */
export function keepTicking(engine: Engine): () => void {
  const ticker = tickers.get(engine) ?? { users: 0, stop: start(engine) };
  tickers.set(engine, ticker);
  ticker.users++;
  return () => {
    if (--ticker.users > 0) return;
    ticker.stop();
    tickers.delete(engine);
  };
}

function start(engine: Engine): () => void {
  let last = process.uptime();
  return everyRealTime(PERIOD, () => {
    const now = process.uptime();
    // Time that this process spent busy, or in a debugger, is not held against its clients.
    engine.sockets.tick(Math.round(Math.min((now - last) * 1000, 2 * PERIOD)));
    last = now;
  });
}

/** Calls back until the function returned is called, without keeping the process alive. */
export function everyRealTime(ms: number, callback: () => void): () => void {
  const timer = setInterval(callback, ms).unref();
  return () => clearInterval(timer);
}
