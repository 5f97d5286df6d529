import { ALTERNATE, DEAD_LETTER, Editor, type Ref } from '../design/edits.ts';
import { EXAMPLES, type Example, isExample } from '../design/examples.ts';
import { readJson } from '../design/file.ts';
import { type Caveat, checkHasTopology, readDefinitions } from '../design/import.ts';
import { type Kind, nodeId } from '../design/kinds.ts';
import { fromFragment, withoutPunctuation } from '../design/link.ts';
import { Mistake } from '../design/mistake.ts';
import { type Design, parseDesign } from '../design/schema.ts';
import { folds } from '../preferences/folds.ts';
import { edgeId } from '../sources/nodes.ts';
import { Replay } from '../sources/replay/replay.ts';
import { isRun, parseRun } from '../sources/replay/run.ts';
import { type Loss, Simulation } from '../sources/simulation/simulation.ts';
import type { Source } from '../sources/source.ts';
import type { Guide } from '../text/guides.en.ts';
import { t } from '../text/language.ts';
import type { Work } from './library.ts';
import * as library from './library.ts';
import { View } from './view.svelte.ts';

/** A step of history. A fresh one opened other work, and any other is an edit of the work that is open. */
interface Step {
  work: Work;
  isFresh: boolean;
}

/** Words are asked for when they are shown, so that they follow the language. */
type Words = () => string;

const MAX_UNDO = 100;

const workOn = (design: Design, example?: Example): Work => ({ design, vhost: design.vhosts[0] as string, example });
const exampleWork = (example: Example): Work => workOn(parseDesign(EXAMPLES[example]), example);
const firstName = (example: unknown): string => (isExample(example) ? t().guides[example].title : t().designs.untitled);

function bookmarkedWork(): Work | undefined {
  library.adoptSingleSlot(firstName);
  const mark = library.bookmark();
  if (!mark) return undefined;
  if (mark.id !== undefined) return library.has(mark.id) ? library.load(mark.id, mark.vhost) : undefined;
  return isExample(mark.example) ? exampleWork(mark.example) : workOn(parseDesign({}));
}

/** The user's work, its history, and the source on show. What fails to open leaves all three as they were. */
export class Workspace {
  work = $state.raw(exampleWork('routing'));
  view: View;
  /** It stays until it is closed, or something else is opened. */
  notice = $state.raw<{ text: Words; error?: unknown; caveats?: Caveat[] }>();
  /** A passing word about what the user has just done. */
  remark = $state.raw<{ text: Words }>();
  #past = $state.raw<Step[]>([]);
  #future = $state.raw<Step[]>([]);

  /** The console gives its own source, which it only looks at. Otherwise it opens what the user last worked on. */
  constructor(source?: Source) {
    this.view = $state.raw(
      source
        ? this.#viewOf(source)
        : this.#viewOf(this.#restore() ?? new Simulation(this.work.design, this.work.vhost), this.work),
    );
  }

  #restore(): Simulation | undefined {
    try {
      const work = bookmarkedWork();
      if (!work) return undefined;
      const simulation = new Simulation(work.design, work.vhost);
      this.work = work;
      this.#bookmark();
      return simulation;
    } catch (error) {
      this.fail(() => t().errors.saved, error);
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
    const { source } = this.view;
    if (source.kind === 'replay') return source.explain ? t().replay : t().bareReplay;
    if (this.work.example) return t().guides[this.work.example];
    return this.work.design.file ? t().opened : t().own;
  }

  /** Unless the user has said, a large topology with nothing to send to it has the room of the charts and the log. */
  shows(part: keyof typeof folds): boolean {
    const fold = folds[part].current;
    if (fold !== 'auto') return fold === 'open';
    return !(this.simulation && this.view.isLarge && this.parts.all('producers').length === 0);
  }

  get canUndo(): boolean {
    return this.#past.length > 0;
  }

  get canRedo(): boolean {
    return this.#future.length > 0;
  }

  fail(text: Words, error: unknown): void {
    this.notice = { text, error };
  }

  say(text: Words): void {
    this.remark = { text };
  }

  /** For what has no field to show a refusal beside. */
  async attempt(action: () => unknown, text: Words = () => t().errors.refused): Promise<void> {
    try {
      await action();
    } catch (error) {
      this.fail(text, error);
    }
  }

  /** A design that the user has set to work, or arranged, opens whole. */
  #viewOf(source: Source, work?: Work): View {
    const view = new View(source);
    const parts = work && new Editor(work.design, work.vhost);
    if (!parts || parts.all('producers').length + parts.all('pins').length === 0) view.focusOnHub();
    if (view.isLarge) view.pane = 'list';
    return view;
  }

  #show(source: Source, work?: Work): void {
    this.view.close();
    this.view = this.#viewOf(source, work);
    this.notice = this.remark = undefined;
  }

  /** Shows another source in place of this one, and goes on looking at it in the same way. */
  #replace(source: Source, work?: Work): void {
    const { isPlaying, speed, query, pane, focus, source: old } = this.view;
    this.#show(source, work);
    Object.assign(this.view, { isPlaying, speed, query, pane }, source.vhost === old.vhost && { focus });
  }

  #adopt({ work, isFresh }: Step): void {
    const start = () => new Simulation(work.design, work.vhost);
    const isSameBroker = work.vhost === this.work.vhost && work.design.rabbitmq === this.work.design.rabbitmq;
    if (isFresh || !this.simulation) this.#show(start(), work);
    else if (isSameBroker) this.#reportLosses(this.simulation.apply(work.design));
    else this.#replace(start(), work);
    this.work = work;
    this.view.read();
  }

  #reportLosses(losses: Loss[]): void {
    this.remark = losses.length > 0 ? { text: () => t().emptied(losses) } : undefined;
  }

  #bookmark(): void {
    const { saved, example, vhost } = this.work;
    library.setBookmark({ id: saved?.id, example, vhost });
  }

  /** Work that cannot be saved stays open, with a message. */
  #save(keep: (work: Work, name: string) => Work): void {
    const { name, example, saved } = this.work;
    try {
      const kept = keep(this.work, name ?? firstName(example));
      if (saved && kept.saved?.id !== saved.id) this.notice = { text: () => t().designs.forked(kept.name ?? '') };
      this.work = kept;
      this.#bookmark();
    } catch (error) {
      this.fail(() => t().errors.unsaved, error);
    }
  }

  #commit(work: Work, isFresh: boolean): void {
    const before = this.work;
    this.#adopt({ work, isFresh });
    this.#past = [...this.#past, { work: before, isFresh }].slice(-MAX_UNDO);
    this.#future = [];
  }

  /** Throws, and changes nothing, if the broker refuses the result. */
  edit<Result>(change: (editor: Editor) => Result): Result {
    const editor = new Editor(structuredClone(this.work.design), this.work.vhost);
    const result = change(editor);
    this.#commit({ ...this.work, design: parseDesign(editor.design) }, false);
    this.#save(library.keepEdited);
    return result;
  }

  undo(): void {
    [this.#past, this.#future] = this.#travel(this.#past, this.#future);
  }

  redo(): void {
    [this.#future, this.#past] = this.#travel(this.#future, this.#past);
  }

  #travel(from: Step[], to: Step[]): [Step[], Step[]] {
    const [step, work] = [from.at(-1), this.work];
    if (!step) return [from, to];
    const { design, vhost, saved } = step.work;
    this.#adopt(step.isFresh ? step : { work: { ...work, design, vhost }, isFresh: false });
    // Going back to a design that has been deleted since brings it back.
    if (!step.isFresh || (saved && !library.has(saved.id))) this.#save(library.keepEdited);
    else this.#bookmark();
    return [from.slice(0, -1), [...to, { ...step, work }]];
  }

  add(kind: Kind): void {
    const name = this.edit((editor) => editor.add(kind));
    this.view.noteAdded(nodeId(kind, name));
  }

  rename({ kind, name }: Ref, to: string): void {
    this.edit((editor) => editor.rename({ kind, name }, to));
    this.view.noteRenamed(nodeId(kind, name), nodeId(kind, to));
  }

  connect(from: Ref, to: Ref): void {
    this.edit((editor) => editor.connect(from, to));
    if (from.kind !== 'exchange') return;
    this.view.select(
      'edge',
      edgeId({ kind: 'binding', from: nodeId(from.kind, from.name), to: nodeId(to.kind, to.name) }),
    );
  }

  /** Deletes what is selected, if it is part of the design. */
  get remove(): (() => void) | undefined {
    const { selection, topology } = this.view;
    if (!this.simulation || !selection || selection.type === 'message') return undefined;
    const removing = (change: (editor: Editor) => void) => () =>
      this.attempt(() => {
        this.edit(change);
        this.view.selection = undefined;
      });
    const node = topology.nodes.get(selection.id);
    if (node) return this.parts.find(node.kind, node.name) && removing((editor) => editor.remove(node));
    const edge = topology.edges.get(selection.id);
    const [from, to] = [topology.nodes.get(edge?.from ?? ''), topology.nodes.get(edge?.to ?? '')];
    if (!edge || !from || !to || edge.kind === 'default' || from.kind === 'consumer') return undefined;
    // A route that a policy makes is not the node's to give up.
    const argument = edge.kind === 'alternate' ? ALTERNATE : edge.kind === 'dead-letter' ? DEAD_LETTER : undefined;
    if (argument && 'info' in from && from.info?.arguments[argument] === undefined) return undefined;
    return removing((editor) => editor.disconnect(from, to, edge.kind === 'alternate'));
  }

  #open(work: Work): void {
    this.#commit(work, true);
    this.#bookmark();
  }

  /** The address does not keep a link, nor the browser a file, so both join the user's designs at once. */
  #openNew(design: Design, name: string): void {
    this.#commit({ ...workOn(design), name }, true);
    this.#save(library.keepOpened);
  }

  openExample(example: Example): void {
    this.#open(exampleWork(example));
  }

  openBlank(): void {
    this.#open(workOn(parseDesign({})));
  }

  openDesign(id: string): void {
    this.#open(library.load(id));
  }

  renameDesign(id: string, name: string): void {
    library.rename(id, name);
    if (this.work.saved?.id === id) this.work = { ...this.work, name };
  }

  deleteDesign(id: string): void {
    library.remove(id);
    if (this.work.saved?.id === id) this.openBlank();
  }

  /** The way back from a replay. */
  simulate(): void {
    this.#adopt({ work: this.work, isFresh: true });
  }

  /** Starts the source on show again, on one of its vhosts. */
  restart(vhost = this.view.source.vhost): Promise<void> {
    const { source } = this.view;
    return this.attempt(
      () => {
        if (source instanceof Replay) return this.#replace(new Replay(source.run, vhost));
        const work = { ...this.work, vhost };
        this.#replace(new Simulation(work.design, vhost), work);
        this.work = work;
        this.#bookmark();
      },
      () => t().errors.start,
    );
  }

  openFile(file: File): Promise<void> {
    return this.attempt(
      async () => {
        const data = await readJson(file);
        if (isRun(data)) return this.#show(new Replay(parseRun(data)));
        checkHasTopology(data);
        const { design, caveats } = readDefinitions(data);
        this.#openNew(design, file.name.replace(/\.json$/i, ''));
        if (caveats.length > 0) this.notice ??= { text: () => t().caveats.title, caveats };
      },
      () => t().errors.file(file.name),
    );
  }

  /** Opens what the address names, then puts `home` in its place, so that a reload keeps later changes. */
  async openLink(home: string): Promise<void> {
    const fragment = new URLSearchParams(location.hash.slice(1));
    const [example, packed] = ['example', 'design'].map((key) => fragment.get(key) ?? undefined);
    if (example === undefined && packed === undefined) return;
    history.replaceState(null, '', location.pathname + location.search + home);
    await this.attempt(
      async () => {
        const wanted = withoutPunctuation(packed ?? example ?? '');
        if (packed !== undefined) {
          const { design, name } = await fromFragment(wanted);
          this.#openNew(design, name ?? t().designs.shared);
        } else if (isExample(wanted)) this.openExample(wanted);
        else throw new Mistake({ kind: 'unknown-example' });
      },
      () => t().errors.link,
    );
  }
}
