// A frozen tab's lock can be stolen, but the tab may wake and write before it learns of that. So the database itself
// must refuse it, and without a read: a tab that froze while it waited for the answer would keep the database locked.
//
// Each term has two marks. Every change that it makes deletes one and adds the other, and `add` fails if its key is
// there. A successor puts both, after which no change of that term can commit.
import {
  type Change,
  type ChunkStore,
  Chunks,
  type Connection,
  isOverQuota,
  type Transaction,
} from '../../storage/chunks.ts';

const MARK = new Uint8Array();

/** They are strings, which sort before the arrays that chunks have for keys. */
const marksOf = (term: string): [string, string] => [`${term}:a`, `${term}:b`];

/** The chunks of one term. */
export class FencedChunks extends Chunks {
  /** Whether a change has failed because another tab has taken over. */
  isFencedOut = false;
  readonly #term: string;
  /** The one that the last change added, and then the one that the next will. */
  readonly #marks: [string, string];

  constructor(database: Connection, term: string) {
    super(database);
    this.#term = term;
    this.#marks = marksOf(term);
  }

  /** Once this resolves, the other terms that still live can change nothing. If there are none, old marks are cleared. */
  fenceOut(others: readonly string[]): Promise<void> {
    if (others.length > 0) return this.change((store) => others.flatMap(marksOf).map((key) => store.put(MARK, key)));
    const [first, last] = marksOf(this.#term);
    return this.drop([IDBKeyRange.bound('', first, false, true), IDBKeyRange.bound(last, [], true)]);
  }

  /** At the quota even a mark cannot be added, and dropping is what makes room. Only then is the mark read. */
  override async drop(ranges: readonly IDBKeyRange[]): Promise<void> {
    try {
      await super.drop(ranges);
    } catch (error) {
      if (!isOverQuota(error)) throw error;
      const store = this.begin();
      this.isFencedOut = (await store.count(this.#marks[1])) > 0;
      if (this.isFencedOut) throw new Error('another tab has taken over');
      await super.change(() => ranges.map((range) => store.delete(range)), store);
    }
  }

  /** `add` must come last, since Firefox commits in spite of a failure of any other request. */
  protected override async change(change: Change): Promise<void> {
    const [store, [last, next]] = [this.begin(), this.#marks];
    const committed = store.transaction.done.then(
      () => this.#marks.reverse(),
      () => {},
    );
    try {
      await super.change(() => [store.delete(last), ...change(store), this.#add(store, next)], store);
    } finally {
      await committed;
    }
  }

  /** Left to itself, a transaction ends only once its tab has seen the results, which a frozen tab never does. */
  protected override finish<T>(transaction: Transaction, results: Promise<T>): Promise<T> {
    transaction.commit();
    return super.finish(transaction, results);
  }

  async #add(store: ChunkStore, mark: string): Promise<void> {
    try {
      await store.add(MARK, mark);
    } catch (error) {
      this.isFencedOut ||= Object(error).name === 'ConstraintError';
      throw error;
    }
  }
}
