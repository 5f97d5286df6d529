import { defineConfig } from 'tsdown';

const build = (platform, options) => ({
  platform,
  target: 'es2022',
  outDir: 'pkg/dist',
  fixedExtension: false,
  logLevel: 'warn',
  ...options,
});

export default defineConfig([
  build('node', {
    entry: { index: 'pkg/src/index.ts', node: 'pkg/src/node/index.ts' },
    format: ['esm', 'cjs'],
    dts: true,
  }),
  build('browser', { entry: { browser: 'pkg/src/index.ts' }, format: 'esm', dts: false }),
]);
