// The browser that tests and benchmarks drive: the Chromium or Chrome on PATH, or else Playwright's own.
import { existsSync } from 'node:fs';
import { chromium } from 'playwright-core';
import which from 'which';
import { runTool, say } from './shell.js';

/** The browser's path. If the machine has none, installs one for this user alone. */
export function installBrowser() {
  for (const name of ['chromium', 'chromium-browser', 'google-chrome']) {
    const path = which.sync(name, { nothrow: true });
    if (path) return path;
  }
  if (!existsSync(chromium.executablePath())) {
    say("no Chromium on PATH, so installing Playwright's");
    runTool('playwright-core', ['install', '--no-shell', 'chromium']);
  }
  return chromium.executablePath();
}

/** A headless Playwright `Browser`. `options` are those of `chromium.launch`. */
export const launchBrowser = (options) =>
  chromium.launch({ executablePath: installBrowser(), args: ['--disable-gpu', '--disable-quic'], ...options });
