import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cache, run } from '../../scripts/shell.js';

/** The path of a Python that has what a requirements file lists. It is installed once, outside the checkout. */
export function pythonWith(requirements) {
  const digest = createHash('sha256').update(readFileSync(requirements)).digest('hex').slice(0, 8);
  const venv = join(cache, `leveret-python-${digest}`);
  const [python, marker] = [join(venv, 'bin/python'), join(venv, 'installed')];
  if (!existsSync(marker) || !existsSync(python)) {
    run('python3', ['-m', 'venv', '--clear', venv]);
    run(python, ['-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', '--requirement', requirements]);
    writeFileSync(marker, '');
  }
  return python;
}
