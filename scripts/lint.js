// Formatting, lints and types, over all the code.
import { installWasmTools, WASM } from './setup.js';
import { run, runTool, say } from './shell.js';

say('checking the Rust');
installWasmTools();
run('cargo', ['fmt', '--check']);
run('cargo', ['clippy', '--all-targets', '--', '--deny', 'warnings']);
run('cargo', ['clippy', '--all-targets', '--target', WASM, '--', '--deny', 'warnings']);

say('checking the JavaScript and the TypeScript');
runTool('biome', ['ci', '--error-on-warnings']);
runTool('tsc', []);
runTool('svelte-check', ['--workspace', 'www', '--fail-on-warnings']);
