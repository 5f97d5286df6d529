// Where settings come from: files, then the environment, then `--set`. Each beats those before it.
import { existsSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { filesIn, type GivenPath, isFolder, read } from '../files.ts';
import type { Flags } from '../flags.ts';
import { Conf, refusal, type Setting } from './conf.ts';
import { parseLines } from './syntax.ts';

/** The variables that stand for keys. */
const VARIABLES = {
  RABBITMQ_DEFAULT_USER: 'default_user',
  RABBITMQ_DEFAULT_PASS: 'default_pass',
  RABBITMQ_DEFAULT_VHOST: 'default_vhost',
};

/** The server's other variables, which are listed among the keys that do not apply. Clients have many of their own. */
const OTHER_VARIABLES =
  /^RABBITMQ_(NODE_?[A-Z_]+|ERLANG_COOKIE|ADVANCED_CONFIG_FILE|ENABLED_PLUGINS\w*|SERVER_\w+_ARGS|MNESIA_\w+|LOGS?|LOG_BASE|VM_MEMORY_\w+|(MANAGEMENT_)?SSL_\w+)$/;

type Environment = Record<string, string | undefined>;

export function loadConf({ config, set }: Flags, env: Environment): Conf {
  const files = config.length > 0 ? config.flatMap((path) => expandNonEmpty({ path })) : filesFrom(env);
  const inFiles = files.flatMap((file) => readFile(file, []));
  const inFlags = set.map(([key, value]) => ({ key, value, origin: '--set', directory: '.' }));
  const settings = substitute(inFiles, [...settingsFrom(env), ...otherVariables(env), ...inFlags], env);
  return new Conf(
    settings,
    files.map(({ path }) => path),
  );
}

function filesFrom({ RABBITMQ_CONFIG_FILE: main, RABBITMQ_CONFIG_FILES: more }: Environment): GivenPath[] {
  // RabbitMQ lets the extension be left out.
  const path = main && existsSync(`${main}.conf`) ? `${main}.conf` : main;
  return [
    ...(path ? expandNonEmpty({ path, origin: 'RABBITMQ_CONFIG_FILE' }) : []),
    ...(more ? expand({ path: more, origin: 'RABBITMQ_CONFIG_FILES' }) : []),
  ];
}

/** An empty variable counts as none, as in RabbitMQ. `NAME_FILE` is how Docker's secrets are passed. */
function settingsFrom(env: Environment): Setting[] {
  return Object.entries(VARIABLES).flatMap(([name, key]) => {
    const origin = env[name] ? name : `${name}_FILE`;
    const given = env[origin];
    if (!given) return [];
    return { key, value: origin === name ? given : contentsOf({ path: given, origin }), origin, directory: '.' };
  });
}

function otherVariables(env: Environment): Setting[] {
  const names = Object.keys(env).filter((name) => env[name] && OTHER_VARIABLES.test(name));
  return names.map((name) => ({ key: name, value: env[name] as string, origin: name, directory: '.' }));
}

const contentsOf = (file: GivenPath): string => String(read(file)).replace(/\r?\n$/, '');

/** The files that a path stands for: itself, a folder's `.conf` files, or those that match a `*` in its last part. */
function expand({ path, origin }: GivenPath): GivenPath[] {
  const [folder, pattern] = isFolder(path) ? [path, '*.conf'] : [dirname(path), basename(path)];
  if (!pattern.includes('*')) return [{ path, origin }];
  const matcher = new RegExp(`^${pattern.replace(/[^\w*]/g, '\\$&').replaceAll('*', '.*')}$`);
  const files = isFolder(folder) ? filesIn({ path: folder, origin }) : [];
  return files.filter((file) => matcher.test(basename(file))).map((file) => ({ path: file, origin }));
}

/** Docker mounts an empty folder in place of a file that is missing, which must not pass for having no settings. */
function expandNonEmpty(given: GivenPath): GivenPath[] {
  const files = expand(given);
  if (files.length === 0) throw new Error(`${given.origin ?? '--config'}: ${given.path} has no .conf files`);
  return files;
}

/** `outer` has the files that include this one. */
function readFile(file: GivenPath, outer: string[]): Setting[] {
  const { path } = file;
  if (outer.includes(resolve(path))) throw new Error(`${file.origin}: ${path} includes itself`);
  const directory = dirname(path);
  return parseLines(read(file), path).flatMap((line) => {
    const origin = `${path}:${line.number}`;
    if ('key' in line) return { key: line.key, value: line.value, origin, directory };
    const included = expand({ path: isAbsolute(line.include) ? line.include : join(directory, line.include), origin });
    return included.flatMap((each) => readFile(each, [...outer, resolve(path)]));
  });
}

/** Gives the settings that hold. In those from files, `$(NAME)` is another key or a variable, and `$(<FILE)` a file. */
function substitute(inFiles: Setting[], overrides: Setting[], env: Environment): Setting[] {
  const latest = new Map([...inFiles, ...overrides].map((setting) => [setting.key, setting]));
  const filledIn = (setting: Setting, waiting: Setting[]): string => {
    const { value, directory, origin } = setting;
    if (overrides.includes(setting)) return value;
    if (waiting.includes(setting)) throw refusal(setting, 'refers to itself');
    return value.replace(/\$\(\s*(<?)\s*([^)]*?)\s*\)/g, (_, isFile: string, name: string) => {
      if (isFile) return contentsOf({ path: resolve(directory, name), origin });
      const other = latest.get(name);
      const found = other ? filledIn(other, [...waiting, setting]) : env[name];
      if (found === undefined) throw refusal(setting, `refers to $(${name}), which is not set`);
      return found;
    });
  };
  return [...latest.values()].map((setting) => ({ ...setting, value: filledIn(setting, []) }));
}
