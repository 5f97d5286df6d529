import { svelte } from '@sveltejs/vite-plugin-svelte';
import { defineConfig } from 'vite';

export default defineConfig({
  // Relative, so that the page works from any folder of any host.
  base: './',
  plugins: [svelte()],
  build: {
    outDir: '../pkg/dist/www',
    emptyOutDir: true,
    target: 'es2023',
    chunkSizeWarningLimit: 2000,
    license: { fileName: 'THIRD-PARTY.md' },
  },
});
