/** A queue whose `shift` takes constant time however long it is, which an array's does not. */
export class Fifo<T> {
  #back: T[] = [];
  /** In reverse order. */
  #front: T[] = [];

  get isEmpty(): boolean {
    return this.#front.length === 0 && this.#back.length === 0;
  }

  push(item: T): void {
    this.#back.push(item);
  }

  shift(): T | undefined {
    if (this.#front.length === 0) [this.#front, this.#back] = [this.#back.reverse(), this.#front];
    return this.#front.pop();
  }

  clear(): void {
    this.#front = [];
    this.#back = [];
  }
}
