import { once } from 'node:events';
import { createServer, connect as dial } from 'node:net';
import { expect, onTestFinished } from 'vitest';
import { FREE_PORTS, start } from '../../server/command.js';
import { apiAt, connect, ignore } from '../../server/helpers.js';
import { textOf, usePlayground } from '../page.js';

/** The browser logs each refusal and each broken connection, which here are the broker's to give. */
const REFUSALS = /Failed to load resource/;

/** The real command, with `api` as guest. `definitions` are imported, and their entries are in `/` unless they say. */
export async function startBroker(definitions = {}, flags = FREE_PORTS) {
  const server = await start(flags);
  const api = apiAt(server.httpUrl);
  const lists = Object.entries(definitions).map(([key, list]) => [
    key,
    list.map((entry) => ({ vhost: '/', ...entry })),
  ]);
  const { body } = await api('POST definitions', Object.fromEntries(lists));
  if (body) throw new Error(body.reason);
  return {
    ...server,
    api,
    client: (name, vhost = '') => connect(`${server.url}/${vhost}`, { clientProperties: { connection_name: name } }),
    /** The bodies that wait in a queue. */
    bodies: async (queue, vhost = '%2F') =>
      (await api(`GET live/${vhost}/queues/${queue}/messages?limit=500`)).body.messages.map(({ body }) => body),
    async addUser(name, tags, vhost, permissions) {
      await api(`PUT users/${encodeURIComponent(name)}`, { password: 'pässword', tags });
      if (vhost) await api(`PUT permissions/${vhost}/${encodeURIComponent(name)}`, permissions);
    },
  };
}

/** Like `textOf`, with a space between cells. */
export const cellsOf = (rows) =>
  expect.poll(async () => (await rows.allInnerTexts()).join(' | ').replace(/\s+/g, ' ').trim());

export async function send(channel, queue, bodies, options) {
  for (const body of bodies) channel.sendToQueue(queue, Buffer.from(body), options);
  await channel.waitForConfirms();
}

/** Passes bytes to and from a loopback port, until it is told to `cut` or `stall` them, and again after `mend`. */
export async function proxyTo(httpUrl) {
  const sockets = new Set();
  let mode = 'open';
  const server = createServer((client) => {
    sockets.add(client.on('error', ignore));
    if (mode === 'cut') client.destroy();
    if (mode !== 'open') return;
    const broker = dial(new URL(httpUrl).port, '127.0.0.1').on('error', ignore);
    sockets.add(broker);
    client.pipe(broker).pipe(client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const enter = (next, act) => () => {
    mode = next;
    for (const socket of sockets) act(socket);
  };
  const cut = enter('cut', (socket) => socket.destroy());
  onTestFinished(() => {
    cut();
    server.close();
  });
  return {
    httpUrl: `http://127.0.0.1:${server.address().port}`,
    cut,
    stall: enter('stalled', (socket) => socket.unpipe()),
    mend: enter('open', (socket) => socket.destroy()),
  };
}

/** Returns the way to open the console of a broker, logged in as guest unless `user` is another or `null`. */
export function useConsole() {
  const open = usePlayground();
  return async ({ httpUrl }, fragment = '', { user = 'guest', ...options } = {}) => {
    const app = await open(fragment, { url: new URL(httpUrl).href, expected: REFUSALS, ready: 'main', ...options });
    const { page } = app;
    const dialog = page.getByRole('dialog').last();
    Object.assign(app, {
      dialog,
      main: page.getByRole('main'),
      notice: page.locator('.notice'),
      state: page.getByRole('navigation').getByRole('status'),
      region: (name) => page.getByRole('region', { name, exact: true }),
      /** Of a table, without its head. */
      rows: (name) => app.region(name).locator('[role=rowgroup] [role=row], tbody tr'),
      follow: (name) => page.getByRole('link', { name, exact: true }).first().click(),
      async logIn(name, password = name === 'guest' ? 'guest' : 'pässword') {
        await page.locator('[autocomplete=username]').fill(name);
        await page.locator('[type=password]').fill(password);
        await page.keyboard.press('Enter');
      },
      /** Fills in the open dialog, and presses its button. */
      async submit(values = {}) {
        for (const [label, value] of Object.entries(values)) {
          const field = dialog.getByLabel(label, { exact: true });
          if (typeof value === 'boolean') await field.setChecked(value);
          else if (await field.evaluate(({ tagName }) => tagName === 'SELECT')) await field.selectOption(value);
          else await field.fill(value);
        }
        await dialog.locator('[type=submit]').click();
      },
      /** Does an action from its button to the notice of its result. */
      async act(button, values, outcome) {
        await app.press(button);
        await app.submit(values);
        await textOf(app.notice).toContain(outcome);
        await page.locator('dialog form').waitFor({ state: 'detached' });
      },
    });
    if (user) {
      await app.logIn(user);
      await page.getByRole('navigation').waitFor();
    }
    return app;
  };
}
