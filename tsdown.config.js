import { defineConfig } from 'tsdown';

const build = (platform, options) => ({
  platform,
  target: 'es2022',
  outDir: 'pkg/dist',
  fixedExtension: false,
  logLevel: 'warn',
  // Files only, which spares the playground's folder.
  clean: ['pkg/dist/*.*'],
  ...options,
});

export default defineConfig([
  build('node', {
    entry: { index: 'pkg/src/index.ts', node: 'pkg/src/node/index.ts', testing: 'pkg/src/testing/index.ts' },
    format: ['esm', 'cjs'],
    dts: true,
    // For `Symbol.dispose`, whatever `lib` the user compiles with.
    banner: { dts: '/// <reference lib="esnext.disposable" />' },
  }),
  build('browser', { entry: { browser: 'pkg/src/index.ts' }, format: 'esm', dts: false }),
  build('browser', {
    entry: { leveret: 'pkg/src/index.ts' },
    format: 'iife',
    globalName: 'Leveret',
    minify: true,
    dts: false,
  }),
]);
