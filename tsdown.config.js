import { resolve } from 'node:path';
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

/** A page may load these as they are. Classes keep their names, which the console shows. */
const minify = {
  compress: { keepNames: { class: true, function: false } },
  mangle: { keepNames: { class: true, function: false } },
};

const entry = {
  index: 'pkg/src/index.ts',
  node: 'pkg/src/node/index.ts',
  testing: 'pkg/src/testing/index.ts',
  vitest: 'pkg/src/vitest.ts',
  web: 'pkg/src/web/index.ts',
};

/** The core stays one file, which loads sooner than a dozen, and the other entries import it from there. */
const codeSplitting = { groups: [{ name: 'core', test: (id) => id === resolve(entry.index) }] };

/** One character outside ASCII has V8 decode the whole file, wasm and all, to two bytes a character. */
const asciiOnly = {
  name: 'ascii-only',
  renderChunk: (code, { fileName }) =>
    /\.c?js$/.test(fileName)
      ? code.replace(/[\u0080-\uffff]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`)
      : null,
};

export default defineConfig([
  build('node', {
    entry,
    format: { esm: { entry: { ...entry, cli: 'pkg/src/cli/main.ts' } }, cjs: {} },
    outputOptions: {
      codeSplitting,
      // Jest cannot run `import()` without a flag.
      dynamicImportInCjs: false,
      // Editors read these from the types. The code keeps its names and lines, for stack traces.
      comments: { jsdoc: false },
    },
    plugins: [asciiOnly],
    dts: true,
    // `ws` would look for two native modules, which the bundlers of users then fail to find.
    env: { WS_NO_BUFFER_UTIL: true, WS_NO_UTF_8_VALIDATE: true },
    // For `Symbol.dispose`, whatever `lib` the user compiles with.
    banner: { dts: '/// <reference lib="esnext.disposable" />' },
  }),
  build('browser', {
    entry: {
      browser: entry.index,
      'node.browser': 'pkg/src/node/in-browser.ts',
      'testing.browser': entry.testing,
      'vitest.browser': entry.vitest,
      'web.browser': entry.web,
    },
    // So that browser.js is that file itself, and needs no other.
    inputOptions: { preserveEntrySignatures: 'allow-extension' },
    outputOptions: { codeSplitting },
    format: 'esm',
    minify,
    dts: false,
  }),
  build('browser', {
    entry: { leveret: 'pkg/src/index.ts' },
    format: 'iife',
    globalName: 'Leveret',
    minify,
    dts: false,
  }),
]);
