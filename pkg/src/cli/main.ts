#!/usr/bin/env node
import { version } from '../../../package.json';
import { type Command, HELP, parseCommand, UsageError } from './flags.ts';
import { complain, messageOf } from './output.ts';
import { repairStore } from './repair.ts';
import { serve } from './serve.ts';

async function run(command: Command): Promise<void> {
  if (command.name === 'serve') await serve(command.settings);
  else if (command.name === 'repair') await repairStore(command.directory);
  else console.log(command.name === 'help' ? HELP : version);
}

async function main(): Promise<void> {
  try {
    await run(parseCommand(process.argv.slice(2)));
  } catch (error) {
    const isUsage = error instanceof UsageError;
    complain(`${messageOf(error)}${isUsage ? "\nSee 'leveret --help'." : ''}`);
    process.exitCode = isUsage ? 2 : 1;
  }
}

main();
