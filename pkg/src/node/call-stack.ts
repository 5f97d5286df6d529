import { callSites } from '../call-sites.ts';

/** Where in a program a promise or a timer is being made. */
export class CallStack {
  /** Innermost first, without the engine's built-ins and the hooks' own frames. */
  readonly #frames: NodeJS.CallSite[];
  /** It is being made by `Promise.race` or `Promise.any`. */
  readonly isRace: boolean;

  /** The stack of whoever called `hook`, to a depth of `limit`. */
  constructor(hook: (...args: never[]) => unknown, limit: number) {
    const sites = callSites(hook, limit).filter((site) => !site.isAsync() && !isHook(site));
    const firstInFile = sites.findIndex((site) => site.getFileName());
    const builtIns = firstInFile < 0 ? sites : sites.slice(0, firstInFile);
    this.isRace = builtIns.some((site) => ['race', 'any'].includes(site.getFunctionName() ?? ''));
    this.#frames = sites.filter((site) => site.getFileName());
  }

  /** The application is making it itself. */
  get isInApplication(): boolean {
    return ownerOf(this.#frames[0]) === 'application';
  }

  /** A library's function is making it, which the application has called. */
  get isForApplication(): boolean {
    return ownerOf(this.#frames[0]) === 'library' && ownerOf(this.#frames[1]) === 'application';
  }

  /** Whose function called Node to make it. */
  get madeBy(): Owner | undefined {
    return ownerOf(this.#frames.find((site) => ownerOf(site) !== 'node'));
  }

  /** Whose function was resumed or called back to get here. */
  get startedBy(): Owner | undefined {
    return ownerOf(this.#frames.findLast((site) => ownerOf(site) !== 'node'));
  }

  /** The innermost place in the application, as `file:line`. */
  get place(): string | undefined {
    const site = this.#frames.find((each) => ownerOf(each) === 'application');
    return site && `${site.getFileName()}:${site.getLineNumber()}`;
  }
}

type Owner = 'application' | 'library' | 'node';

function ownerOf(site: NodeJS.CallSite | undefined): Owner | undefined {
  const file = site?.getFileName();
  if (!file) return undefined;
  if (file.startsWith('node:')) return 'node';
  return file.includes('node_modules') ? 'library' : 'application';
}

function isHook(site: NodeJS.CallSite): boolean {
  const file = site.getFileName();
  return file === 'node:internal/promise_hooks' || file === 'node:internal/async_hooks';
}
