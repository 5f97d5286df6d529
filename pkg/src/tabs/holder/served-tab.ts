import { nextTurn } from '#platform';
import type { Broker } from '../../broker.ts';
import { isThenable } from '../../engine/error-route.ts';
import { packError } from '../errors.ts';
import { Line } from '../line.ts';
import type { Notice, Request } from '../protocol.ts';
import { Service } from './service.ts';
import type { Shovels } from './shovels.ts';

/** One tab, as the holder sees it. It runs the tab's calls in order, and answers each once what it did is stored. */
export class ServedTab {
  readonly #broker: Broker;
  readonly #line: Line<Notice, Request>;
  readonly #service: Service;
  #lastRun = 0;
  #answered: Promise<void> = Promise.resolve();
  #isDismissed = false;

  constructor(broker: Broker, shovels: Shovels, line: string, onBroken: () => void) {
    this.#broker = broker;
    this.#service = new Service(broker, shovels, (token, news) => this.#line.send({ type: 'news', token, news }));
    this.#line = new Line(line, {
      soon: nextTurn,
      receive: (requests) => this.#receive(requests),
      onBroken: () => this.#isDismissed || onBroken(),
    });
    this.#line.send({ type: 'welcome' });
  }

  get line(): string {
    return this.#line.name;
  }

  /** Returns for how long the tab has said nothing. */
  tick(elapsed: number): number {
    this.#service.reportShovels();
    this.#line.tick(elapsed);
    return this.#line.silence;
  }

  /** The tab has gone, or is frozen. What it held goes to others. */
  drop(): void {
    this.#service.leave();
    this.dismiss();
  }

  /** Answers what it has run, and tells the tab that it will run no more. */
  async dismiss(): Promise<void> {
    this.#isDismissed = true;
    this.#service.pauseFeeds();
    await this.#answered;
    this.#line.send({ type: 'goodbye', lastRun: this.#lastRun });
    this.#line.close();
  }

  #receive(requests: Request[]): void {
    if (this.#isDismissed) return;
    const answers = requests.flatMap((request) => this.#run(request) ?? []);
    if (answers.length === 0) return;
    // If storage fails, the term ends, and these calls are of unknown outcome.
    const stored = this.#broker.waitForConfirms().then(
      () => answers,
      () => [],
    );
    this.#answered = this.#answered.then(async () => {
      for (const answer of await stored) this.#line.send(answer);
    });
  }

  /** Returns the answer, unless none is wanted or it comes later. */
  #run([id, method, args]: Request): Notice | undefined {
    const answer = (value: unknown): Notice => ({ type: 'answer', id, value });
    const refuse = (error: unknown): Notice => ({ type: 'answer', id, error: packError(error) });
    this.#lastRun = Math.max(this.#lastRun, id);
    try {
      const value = Reflect.apply(this.#service[method as keyof Service], this.#service, args);
      if (!isThenable(value)) return id === 0 ? undefined : answer(value);
      value.then(answer, refuse).then((late) => this.#isDismissed || this.#line.send(late));
      return undefined;
    } catch (error) {
      return id === 0 ? undefined : refuse(error);
    }
  }
}
