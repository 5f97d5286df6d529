// A Vitest global set-up that packs the build as `npm publish` would, once however many projects name it.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { run } from '../../scripts/shell.js';

export default function pack(project) {
  // What the root project provides, every project can inject.
  const shared = project.vitest.getRootProject();
  if (shared.getProvidedContext().tarball) return;
  const scratch = mkdtempSync(join(tmpdir(), 'leveret-packed-'));
  const name = run('npm', ['pack', '--ignore-scripts', '--silent', '--pack-destination', scratch], { stdio: 'pipe' });
  shared.provide('tarball', join(scratch, name.trim()));
  return () => rmSync(scratch, { recursive: true });
}
