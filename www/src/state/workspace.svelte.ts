import { readDefinitions } from '../design/definitions.ts';
import { ALTERNATE, DEAD_LETTER, Editor, type Ref } from '../design/edits.ts';
import { EXAMPLES, type Example, isExample } from '../design/examples.ts';
import { type Kind, nodeId } from '../design/kinds.ts';
import { fromFragment } from '../design/link.ts';
import { type Design, MAX_BYTES, parseDesign } from '../design/schema.ts';
import { Live, type Login } from '../sources/live.ts';
import { edgeId } from '../sources/nodes.ts';
import { parseHistory, Replay } from '../sources/replay.ts';
import { Simulation } from '../sources/simulation/simulation.ts';
import type { Source } from '../sources/source.ts';
import { messageOf } from '../text/format.ts';
import type { Guide } from '../text/guides.en.ts';
import { t } from '../text/language.ts';
import { load, save, type Work } from './saved.ts';
import { View } from './view.svelte.ts';

/** A step of history. Across one that replaced the whole design, the broker starts afresh. */
interface Step {
  work: Work;
  isFresh: boolean;
}

const MAX_UNDO = 100;

const workOn = (design: Design, example?: Example): Work => ({ design, vhost: design.vhosts[0] as string, example });
const exampleWork = (example: Example): Work => workOn(parseDesign(EXAMPLES[example]), example);

/** The user's work, its history, and the source on show. What fails to open leaves all three as they were. */
export class Workspace {
  work = $state.raw(exampleWork('routing'));
  view: View;
  notice = $state.raw<{ text: string; details: string[]; isError?: boolean }>();
  /** The live view's broker has gone. */
  isLost = $state(false);
  #past = $state.raw<Step[]>([]);
  #future = $state.raw<Step[]>([]);

  constructor() {
    this.view = $state.raw(new View(this.#restore() ?? new Simulation(this.work.design, this.work.vhost)));
  }

  #restore(): Simulation | undefined {
    try {
      const saved = load();
      if (!saved) return undefined;
      const simulation = new Simulation(saved.work.design, saved.work.vhost);
      this.work = saved.work;
      if (saved.replaced) this.#past = [{ work: saved.replaced, isFresh: true }];
      return simulation;
    } catch (error) {
      this.fail(t().errors.saved, error);
      return undefined;
    }
  }

  get simulation(): Simulation | undefined {
    return this.view.source instanceof Simulation ? this.view.source : undefined;
  }

  /** For reading the design. Changes go through `edit`. */
  get parts(): Editor {
    return new Editor(this.work.design, this.work.vhost);
  }

  get guide(): Guide {
    const { kind } = this.view.source;
    if (kind !== 'simulation') return t()[kind];
    return this.work.example ? t().guides[this.work.example] : t().own;
  }

  get canUndo(): boolean {
    return this.#past.length > 0;
  }

  get canRedo(): boolean {
    return this.#future.length > 0;
  }

  fail(text: string, error: unknown): void {
    this.notice = { text, details: [messageOf(error)], isError: true };
  }

  /** For what has no field to show a refusal beside. */
  async attempt(action: () => unknown, text = t().errors.refused): Promise<void> {
    try {
      await action();
    } catch (error) {
      this.fail(text, error);
    }
  }

  #show(source: Source): void {
    this.view.close();
    this.view = new View(source);
    this.isLost = false;
    this.notice = undefined;
  }

  #adopt({ work, isFresh }: Step): void {
    if (isFresh || !this.simulation || work.vhost !== this.work.vhost)
      this.#show(new Simulation(work.design, work.vhost));
    else this.simulation.apply(work.design);
    this.work = work;
    this.view.read();
  }

  #save(): void {
    const replaced = this.#past.findLast(({ work, isFresh }) => isFresh && work.isEdited)?.work;
    try {
      save({ work: this.work, replaced });
    } catch (error) {
      this.fail(t().errors.unsaved, error);
    }
  }

  #commit(work: Work, isFresh: boolean): void {
    const before = this.work;
    this.#adopt({ work, isFresh });
    this.#past = [...this.#past, { work: before, isFresh }].slice(-MAX_UNDO);
    this.#future = [];
    this.#save();
  }

  /** Throws, and changes nothing, if the broker refuses the result. */
  edit<Result>(change: (editor: Editor) => Result): Result {
    const editor = new Editor(structuredClone(this.work.design), this.work.vhost);
    const result = change(editor);
    this.#commit({ ...this.work, design: parseDesign(editor.design), isEdited: true }, false);
    return result;
  }

  undo(): void {
    [this.#past, this.#future] = this.#travel(this.#past, this.#future);
    this.#save();
  }

  redo(): void {
    [this.#future, this.#past] = this.#travel(this.#future, this.#past);
    this.#save();
  }

  #travel(from: Step[], to: Step[]): [Step[], Step[]] {
    const [step, work] = [from.at(-1), this.work];
    if (!step) return [from, to];
    this.#adopt(step);
    return [from.slice(0, -1), [...to, { ...step, work }]];
  }

  add(kind: Kind): void {
    const name = this.edit((editor) => editor.add(kind));
    this.view.query = '';
    this.view.selection = { type: 'node', id: nodeId(kind, name) };
  }

  connect(from: Ref, to: Ref): void {
    this.edit((editor) => editor.connect(from, to));
    if (from.kind !== 'exchange') return;
    const id = edgeId({ kind: 'binding', from: nodeId(from.kind, from.name), to: nodeId(to.kind, to.name) });
    this.view.selection = { type: 'edge', id };
  }

  /** Deletes what is selected, if it is part of the design. */
  get remove(): (() => void) | undefined {
    const { selection, whole } = this.view;
    if (!this.simulation || !selection || selection.type === 'message') return undefined;
    const removing = (change: (editor: Editor) => void) => () =>
      this.attempt(() => {
        this.edit(change);
        this.view.selection = undefined;
      });
    const node = whole.nodes.get(selection.id);
    if (node) return this.parts.find(node.kind, node.name) && removing((editor) => editor.remove(node));
    const edge = whole.edges.get(selection.id);
    const [from, to] = [whole.nodes.get(edge?.from ?? ''), whole.nodes.get(edge?.to ?? '')];
    if (!edge || !from || !to || edge.kind === 'default' || from.kind === 'consumer') return undefined;
    // A route that a policy makes is not the node's to give up.
    const argument = edge.kind === 'alternate' ? ALTERNATE : edge.kind === 'dead-letter' ? DEAD_LETTER : undefined;
    if (argument && 'info' in from && from.info?.arguments[argument] === undefined) return undefined;
    return removing((editor) => editor.disconnect(from, to, edge.kind === 'alternate'));
  }

  openExample(example: Example): void {
    this.#commit(exampleWork(example), true);
  }

  openBlank(): void {
    this.#commit(workOn(parseDesign({})), true);
  }

  /** Starts the work again, with empty queues. It is also the way back from a replay or the live view. */
  simulate(): void {
    this.#adopt({ work: this.work, isFresh: true });
  }

  async attach(login: Login, vhost?: string): Promise<void> {
    const live = await Live.attach(login, vhost);
    this.#show(live);
    live.lost.then(() => {
      this.isLost = true;
    });
  }

  /** Starts the source on show again, on one of its vhosts. */
  restart(vhost = this.view.source.vhost): Promise<void> {
    const { source, isPlaying, speed } = this.view;
    return this.attempt(async () => {
      if (source instanceof Live) await this.attach(source.login, vhost);
      else if (source instanceof Replay) this.#show(new Replay(source.history, vhost));
      else {
        this.#adopt({ work: { ...this.work, vhost }, isFresh: true });
        this.#save();
      }
      Object.assign(this.view, { isPlaying, speed });
    }, t().errors.start);
  }

  openFile(file: File): Promise<void> {
    return this.attempt(async () => {
      if (file.size > MAX_BYTES) throw new RangeError(t().errors.tooLarge(MAX_BYTES / 1e6));
      const bytes = await file.arrayBuffer();
      const text = new TextDecoder().decode(bytes);
      if (text.trimStart().startsWith('[')) return this.#show(new Replay(parseHistory(JSON.parse(text))));
      const { design, warnings } = readDefinitions(bytes);
      this.#commit(workOn(design), true);
      if (warnings.length > 0) this.notice ??= { text: t().importWarnings, details: warnings };
    }, t().errors.file(file.name));
  }

  /** Opens what the address names, then takes it out of the address, so that a reload keeps later changes. */
  async openLink(): Promise<void> {
    const fragment = new URLSearchParams(location.hash.slice(1));
    const [example, design] = [fragment.get('example'), fragment.get('design')];
    if (example === null && design === null) return;
    history.replaceState(null, '', location.pathname + location.search);
    await this.attempt(async () => {
      if (design !== null) this.#commit(workOn(await fromFragment(design)), true);
      else if (isExample(example)) this.openExample(example);
      else throw new RangeError(t().errors.unknownExample);
    }, t().errors.link);
  }
}
