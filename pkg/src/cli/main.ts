#!/usr/bin/env node
import { version } from '../../../package.json';
import { loadConf } from './config/sources.ts';
import { type Command, parseCommand, UsageError } from './flags.ts';
import { HELP } from './help.ts';
import { complain, messageOf } from './output.ts';

/** Resolves with whether all went well. Each command loads only what it needs, as a health check runs often. */
async function run(command: Command): Promise<boolean> {
  switch (command.name) {
    case 'help':
    case 'version':
      console.log(command.name === 'help' ? HELP : version);
      return true;
    case 'repair':
      await (await import('./repair.ts')).repair(command.path);
      return true;
    case 'ping':
      await (await import('./ping.ts')).ping(loadConf(command.flags, process.env), command.flags);
      return true;
    case 'check':
      return (await import('./check.ts')).check(command.path, loadConf(command.flags, process.env), command.flags);
    case 'serve':
      return (await import('./serve.ts')).serve(loadConf(command.flags, process.env), command.flags);
  }
}

async function main(): Promise<void> {
  try {
    process.exitCode = (await run(parseCommand(process.argv.slice(2)))) ? 0 : 1;
  } catch (error) {
    const isUsage = error instanceof UsageError;
    complain(`${messageOf(error)}${isUsage ? "\nSee 'leveret --help'." : ''}`);
    process.exitCode = isUsage ? 2 : 1;
  }
}

main();
