// Runs the document. Every control asks here for an edit of its text, and the picture is then drawn from the new run.

import { Actions } from './actions.js';
import { fetchShow } from './api.js';
import { Doc } from './document.js';
import { button, part } from './dom.js';
import { carried, momentAt, positionOf } from './moment.js';
import { Navigation } from './navigation.js';
import { notify } from './notice.js';
import { beginning, entitle, phone, report } from './viewer.js';

/** @import {Place} from './address.js' */
/** @import {Catalog, Edit, Entry, Problem, Show, ShowRequest} from './types.js' */
/** @import {Viewer} from './viewer.js' */

/** Stands for a lesson's last caption, in place of a line. */
const LAST_CAPTION = { line: 1e9, share: 0 };

export class Workshop {
  doc = new Doc();
  /** Changes run in turn, so that each starts from what the last one left. @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #waiting = 0;
  #route = '';
  /** The entry's own text as it ran, which an address need not hold. @type {string | undefined} */
  #original;

  /**
   * @param {Viewer} viewer
   * @param {Catalog} catalog
   */
  constructor(viewer, catalog) {
    this.viewer = viewer;
    this.catalog = catalog;
    this.navigation = new Navigation(catalog, (place, entry) => this.inTurn(() => this.#open(place, entry)));
    this.actions = new Actions(this);
    const note = () => this.navigation.note(this.place), { embedded } = this.navigation;
    viewer.host = {
      versions: embedded ? undefined : catalog.versions,
      menu: embedded ? undefined : (id, shape) => this.actions.brokerMenu(shape, id),
      goOn: embedded ? undefined : () => this.act('wait 1m'),
      edit: edit => this.edit(() => edit),
      follow: name => this.#follow(name),
      story: (side, id) => this.#story(side, id),
      onward: () => this.#neighbour(1),
      backward: () => this.#neighbour(-1),
      moved: note,
    };
    this.navigation.arrived = note;
    this.doc.addEventListener('change', () => {
      // What a notice offers is an edit of the text that it was made for.
      if (this.doc.draft) notify();
      this.#label();
      note();
    });
    document.body.classList.toggle('embedded', embedded);
    part('language').textContent = catalog.help;
    button('compare').onclick = () => this.edit(() => ({ sides: viewer.films.length > 1 ? [''] : ['', this.#contrast()] }));
    button('undo').onclick = () => this.#travel('undo');
    button('redo').onclick = () => this.#travel('redo');
  }

  /** @returns {Place} */
  get place() {
    const { doc, viewer } = this, { show } = doc, { position, start } = viewer.player;
    const moved = show && show === viewer.show && position !== Math.max(beginning(show), start);
    return {
      route: this.#route, name: doc.entry ? undefined : doc.name, map: viewer.mapped, acted: doc.acted && show?.text !== this.#original,
      text: show?.text === this.#original ? undefined : show?.text, draft: doc.draft ? doc.text : undefined,
      at: moved ? momentAt(show, position) : undefined, partition: viewer.partition === show?.runs[0].partitions[0] ? undefined : viewer.partition,
    };
  }

  #label() {
    const { entry, name, show, canUndo, canRedo } = this.doc, lesson = entry ? this.catalog.lessons.indexOf(entry) : -1;
    const ownTitle = entry && (!show || entry.text.split('\n', 1)[0] === show.text.split('\n', 1)[0] || !show.title);
    entitle(ownTitle ? `${lesson < 0 ? '' : `${lesson + 1}. `}${entry.title}` : show?.title || name);
    document.body.classList.toggle('unrun', !show);
    button('undo').disabled = !canUndo;
    button('redo').disabled = !canRedo;
    button('compare').setAttribute('aria-pressed', String((show?.runs.length ?? 0) > 1));
  }

  /**
   * @template T
   * @param {() => T | Promise<T>} change
   */
  inTurn(change) {
    this.#waiting++;
    document.body.classList.add('busy');
    const done = this.#queue.then(change).finally(() => document.body.classList.toggle('busy', --this.#waiting > 0));
    this.#queue = done.catch(reportError);
    return done;
  }

  /**
   * @param {Show} show
   * @param {number} position
   */
  draw(show, position) {
    const { entry, acted } = this.doc;
    this.viewer.guided = !!entry && this.catalog.lessons.includes(entry) && !acted;
    this.viewer.load(show, () => position);
  }

  /**
   * @param {Place} place
   * @param {Entry} [entry]
   */
  async #open({ route, name = 'scenario', text, draft, at, partition = '', map = false, acted = false }, entry) {
    const { viewer } = this, sides = entry?.variants.some(Boolean) ? { sides: entry.variants } : undefined;
    const request = text === undefined && entry ? { text: entry.text, edit: sides } : { text: text ?? draft ?? '' };
    viewer.player.pause();
    const answer = await fetchShow({ ...request, focus: partition }), show = 'runs' in answer ? answer : undefined;
    const typed = draft === request.text ? undefined : draft;
    notify();
    this.#route = entry ? route : 'file';
    this.#original = text === undefined && entry ? show?.text : undefined;
    if (!show) viewer.clear();
    this.doc.open({ name: entry?.name ?? name, entry, show, acted, text: typed ?? show?.text ?? request.text });
    if ('mistakes' in answer) {
      report(answer.mistakes);
    } else {
      viewer.partition = partition;
      viewer.mapped = map;
      this.draw(answer, at?.line === LAST_CAPTION.line ? answer.captions.at(-1)?.position ?? 0 : at ? positionOf(answer, at) : beginning(answer));
    }
    if (this.navigation.embedded) viewer.panel.reveal(false);
    else if (this.doc.draft) viewer.panel.select('scenario');
    else if (!viewer.guided && show?.runs.length === 1 && !phone.matches) viewer.panel.select(entry === this.catalog.sandbox ? 'scenario' : 'events');
  }

  /**
   * Opens a text as a document of its own.
   * @param {string} name
   * @param {string} text
   */
  openText(name, text) {
    return this.navigation.go({ route: 'file', name, text });
  }

  /**
   * Has the engine run the text with some change, and gives the document the result. Call it in turn.
   * @param {Partial<ShowRequest>} change
   * @returns {Promise<Show | {mistakes: Problem[]}>}
   */
  async ask(change) {
    const { doc, viewer } = this, from = doc.text;
    viewer.player.pause();
    const { position } = viewer.player, answer = await fetchShow({ text: from, focus: viewer.partition, ...change });
    notify();
    if ('mistakes' in answer) return answer;
    // An action that does not fit the moment, such as starting a running broker, changes nothing.
    const mistakes = answer.runs[0].problems.filter(problem => change.action && problem.line === answer.actedAt);
    if (mistakes.length) return { mistakes };
    doc.ran(answer, { from, position, acted: !!change.action });
    return answer;
  }

  /**
   * Runs the text with some change, and stays at the same moment. Call it in turn.
   * @param {Partial<ShowRequest>} change
   */
  async rerun(change = {}) {
    const { viewer } = this, before = this.doc.show, moment = before && momentAt(before, viewer.player.position);
    const answer = await this.ask(change);
    if ('mistakes' in answer) {
      // The heads go back to what ran.
      if (before) viewer.focus(viewer.partition);
      report([...(change.edit ? [{ line: 0, text: 'That change was not made.' }] : []), ...answer.mistakes]);
      return false;
    }
    this.draw(answer, before && moment ? positionOf(answer, carried(moment, before.text, answer.text)) : beginning(answer));
    return true;
  }

  /** Runs the draft, if there is one, and reports whether the picture is now of the text. */
  run() {
    return this.inTurn(() => !this.doc.draft || this.rerun());
  }

  /**
   * Puts other text in place of the document's, and runs it.
   * @param {string} text
   */
  rewrite(text) {
    return this.inTurn(async () => (!this.doc.draft || await this.rerun()) && this.rerun({ text }));
  }

  /** @param {() => Edit} edit */
  edit(edit) {
    return this.inTurn(async () => (!this.doc.draft || await this.rerun()) && this.rerun({ edit: edit() }));
  }

  /** @param {string} command */
  act(command) {
    return this.actions.give(() => command);
  }

  /** @param {'undo' | 'redo'} way */
  #travel(way) {
    return this.inTurn(() => {
      const position = this.doc[way](this.viewer.player.position), { show } = this.doc;
      notify();
      if (show && position !== undefined) this.draw(show, position);
    });
  }

  /** Picks a version that is likely to behave differently from the one shown. */
  #contrast() {
    const { versions } = this.catalog;
    return this.doc.show?.runs[0].kafka === versions[0] ? '2.8' : versions[0];
  }

  /** @param {string} name A partition that the run has not followed. */
  #follow(name) {
    const { viewer, doc } = this;
    this.inTurn(async () => {
      const { show } = doc, answer = show && await fetchShow({ text: show.text, focus: name });
      if (!answer || 'mistakes' in answer) return report(answer?.mistakes ?? []);
      if (!answer.runs[0].partitions.includes(name)) return report([{ line: 0, text: `The scenario has no partition ${name}.` }]);
      const { position } = viewer.player;
      doc.ran(answer, { from: show.text, position, acted: false });
      viewer.partition = name;
      this.draw(answer, positionOf(answer, momentAt(show, position)));
    });
  }

  /**
   * @param {number} side
   * @param {number} id
   */
  async #story(side, id) {
    const { show, partition } = this.viewer;
    const answer = show && await fetchShow({ text: show.text, variants: [show.variants[side]], focus: partition, story: id });
    return answer && 'runs' in answer ? answer.runs[0].records[partition]?.[id] : undefined;
  }

  /**
   * Returns the way to the next lesson, or to the end of the one before.
   * @param {1 | -1} step
   */
  #neighbour(step) {
    const { lessons } = this.catalog, { entry } = this.doc, at = entry ? lessons.indexOf(entry) : -1, other = lessons[at + step];
    if (at < 0 || at + step < 0 || this.navigation.embedded) return undefined;
    const place = { route: other ? `lesson/${other.name}` : 'sandbox', at: step < 0 ? LAST_CAPTION : undefined };
    return { label: step < 0 ? 'Previous lesson' : other ? 'Next lesson' : 'Sandbox', go: () => this.navigation.go(place) };
  }
}
