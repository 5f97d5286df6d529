import type { Arguments, Calls } from './calls.ts';
import { copyArgument } from './copies.ts';
import { TakeoverError } from './errors.ts';
import type { Resource } from './member.ts';

type Binding = Arguments<'bindQueue'>;
type Binder = 'bindQueue' | 'bindExchange';

const keyOf = (binder: Binder, [destination, source, key = '', args = {}]: Binding): string =>
  JSON.stringify([binder, destination, source, key, Object.entries(args).sort()], (_, value) =>
    typeof value === 'bigint' ? `${value}n` : value,
  );

/** What this tab has declared that storage does not keep. It is declared again to each new holder. */
export class Declarations implements Resource {
  readonly #calls: Calls;
  readonly #report: (error: unknown) => void;
  readonly #exchanges = new Map<string, Arguments<'declareExchange'>>();
  readonly #queues = new Map<string, Arguments<'declareQueue'>[1]>();
  readonly #bindings = new Map<string, [Binder, Binding]>();
  #isClosed = false;

  constructor(calls: Calls, report: (error: unknown) => void) {
    this.#calls = calls;
    this.#report = report;
  }

  async declareExchange(...given: Arguments<'declareExchange'>): Promise<void> {
    const args = copyArgument(given);
    await this.#calls.make('always', 'declareExchange', args, () => {
      if (args[2]?.durable === false) this.#exchanges.set(args[0], args);
    });
  }

  async declareQueue(...[given = '', givenOptions]: Arguments<'declareQueue'>) {
    // The broker's generated names are reserved, so one of those could not be declared again.
    const [name, options] = [given === '' ? `tab.gen-${crypto.randomUUID()}` : given, copyArgument(givenOptions)];
    return this.#calls.make('always', 'declareQueue', [name, options], (status) => {
      if (options?.durable === false || options?.exclusive) this.#queues.set(status.queue, options);
      return status;
    });
  }

  async bind(binder: Binder, given: Binding): Promise<void> {
    const binding = copyArgument(given);
    await this.#calls.make('always', binder, binding, () => {
      const [destination, source] = binding;
      const destinations = binder === 'bindQueue' ? this.#queues : this.#exchanges;
      if (destinations.has(destination) || this.#exchanges.has(source)) {
        this.#bindings.set(keyOf(binder, binding), [binder, binding]);
      }
    });
  }

  async unbind(binder: Binder, given: Binding): Promise<void> {
    const binding = copyArgument(given);
    await this.#calls.make('always', `un${binder}`, binding, () => this.#bindings.delete(keyOf(binder, binding)));
  }

  forgetQueue(name: string): void {
    this.#queues.delete(name);
    this.#forgetBindings((binder, [destination]) => binder === 'bindQueue' && destination === name);
  }

  forgetExchange(name: string): void {
    this.#exchanges.delete(name);
    this.#forgetBindings(
      (binder, [destination, source]) => source === name || (binder === 'bindExchange' && destination === name),
    );
  }

  /** This tab's last consumer of the queue has ended. */
  onUnused(queue: string): void {
    if (this.#queues.get(queue)?.autoDelete) this.forgetQueue(queue);
  }

  restore(): void {
    const calls = this.#calls;
    const declared = [
      ...[...this.#exchanges.values()].map((args) => calls.make('never', 'declareExchange', args)),
      ...[...this.#queues].map((args) => calls.make('never', 'declareQueue', args)),
      ...[...this.#bindings.values()].map(([binder, binding]) => calls.make('never', binder, binding)),
    ];
    // If this holder goes too, the next is told.
    for (const each of declared)
      each.catch((error) => error instanceof TakeoverError || this.#isClosed || this.#report(error));
  }

  closed(): void {
    this.#isClosed = true;
  }

  #forgetBindings(isGone: (binder: Binder, binding: Binding) => boolean): void {
    for (const [key, entry] of this.#bindings) if (isGone(...entry)) this.#bindings.delete(key);
  }
}
