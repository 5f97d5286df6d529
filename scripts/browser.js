// The browser that tests and benchmarks drive: the Chromium or Chrome on PATH, or else one installed for them.
import { existsSync, readFileSync } from 'node:fs';
import { chromium } from 'playwright-core';
import which from 'which';
import { run, runTool, say } from './shell.js';

/** The headless shell is Chromium without its toolbars, which take longer to start than most tests do. */
const HEADLESS_SHELL = 'chromium-headless-shell';
const NAMES = [HEADLESS_SHELL, 'chromium', 'chromium-browser', 'google-chrome'];

const findBrowser = () =>
  NAMES.map((name) => which.sync(name, { nothrow: true })).find(Boolean) ??
  [chromium.executablePath()].find(existsSync);

/** A container, as a rule. It lacks the libraries that Playwright's build needs, and may reach only package mirrors. */
const isRootOnDebian = () =>
  process.getuid?.() === 0 &&
  existsSync('/etc/os-release') &&
  /^ID=debian$/m.test(readFileSync('/etc/os-release', 'utf8'));

/** The browser's path. If the machine has none, installs one. */
export function installBrowser() {
  const found = findBrowser();
  if (found) return found;
  if (isRootOnDebian()) {
    say("no Chromium on PATH, so installing Debian's");
    const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
    run('apt-get', ['update', '-q'], { env });
    run('apt-get', ['install', '-qy', '--no-install-recommends', HEADLESS_SHELL], { env });
  } else {
    say("no Chromium on PATH, so installing Playwright's, for this user alone");
    runTool('playwright-core', ['install', '--no-shell', 'chromium']);
  }
  return findBrowser();
}

export const launchOptions = () => ({ executablePath: installBrowser(), args: ['--disable-gpu', '--disable-quic'] });

/** A headless Playwright `Browser`. `options` are those of `chromium.launch`. */
export const launchBrowser = (options) => chromium.launch({ ...launchOptions(), ...options });
