import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

const biome = createRequire(import.meta.url).resolve('@biomejs/biome/bin/biome');
const { linter } = JSON.parse(readFileSync(new URL('../../biome.json', import.meta.url), 'utf8'));

test("the project's lint rules refuse a circle of imports, even of types alone", () => {
  const cwd = mkdtempSync(join(tmpdir(), 'leveret-cycle-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  writeFileSync(join(cwd, 'biome.json'), JSON.stringify({ linter }));
  writeFileSync(join(cwd, 'a.ts'), "import type { B } from './b.ts';\nexport type A = { b: B };\n");
  writeFileSync(join(cwd, 'b.ts'), "import type { A } from './a.ts';\nexport type B = { a: A };\n");
  const { status, stderr } = spawnSync(process.execPath, [biome, 'lint'], { cwd, encoding: 'utf8' });
  expect(stderr).toContain('noImportCycles');
  expect(status).toBe(1);
});
