import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { WebSocket } from 'ws';

/** The URL that a browser's process prints when it is started with `--remote-debugging-port`. */
export function addressOf(browser) {
  return new Promise((resolve, reject) => {
    createInterface(browser.stderr).on('line', (line) => {
      const [address] = line.match(/ws:\/\/\S+/) ?? [];
      if (address) resolve(address);
    });
    browser.on('exit', (code) => reject(new Error(`the browser has exited with ${code}`)));
  });
}

/** Gives a function that sends a command and resolves with its result, in WebDriver BiDi or Chromium's protocol. */
export async function connectTo(url) {
  const socket = new WebSocket(url).on('error', () => {});
  const waiting = new Map();
  socket.on('message', (data) => {
    const { id, result, error } = JSON.parse(data);
    if (error) waiting.get(id)?.reject(new Error(String(data)));
    else waiting.get(id)?.resolve(result);
  });
  await once(socket, 'open');
  return (method, params, sessionId) =>
    new Promise((resolve, reject) => {
      const id = waiting.size + 1;
      waiting.set(id, { resolve, reject });
      socket.send(JSON.stringify({ id, method, params, sessionId }));
    });
}
