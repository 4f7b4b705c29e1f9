// Keeps the address, the tab's history and the Open menu in step with the document, and keeps the changes that are left behind.

import { fromFragment, toFragment } from './address.js';
import { button, byId, html } from './dom.js';
import { notify } from './notice.js';

/** @import {Place} from './address.js' */
/** @import {Catalog, Entry} from './types.js' */

/** Browsers refuse to change the address much more often. */
const WRITE_EVERY = 400;
const STORED = 'isrsim.places';
const STORED_ID = 'isrsim.open';

/** @param {Place | undefined} place */
const isChanged = place => (place?.text ?? place?.draft) !== undefined;

export class Navigation {
  /** Each document of this tab as it was last seen, by the id that its entry in the history has. @type {Map<string, Place>} */
  #places = new Map();
  /** Of the document that is open, and empty while another is on its way. */
  #id = '';
  #turn = 0;
  #written = '';
  #timer = 0;
  #chooser = byId('open', HTMLSelectElement);
  #changes = html('optgroup', { label: 'Your changes in this tab' });
  /** Whether the page is in another's, where it shows one lesson and keeps nothing. */
  embedded = /[?&]embed\b/.test(location.hash);

  /**
   * @param {Catalog} catalog
   * @param {(place: Place, entry: Entry | undefined) => Promise<unknown>} open
   */
  constructor(catalog, open) {
    const { start, lessons, challenges = [], sandbox, scenarios } = catalog;
    /** @type {(kind: string, entries: Entry[]) => [string, Entry][]} */
    const routes = (kind, entries) => entries.map(entry => [`${kind}/${entry.name}`, entry]);
    /** What an address can name. The first is where the page starts. @type {Map<string, Entry>} */
    this.entries = new Map([
      ...(start ? [/** @type {[string, Entry]} */ (['start', start])] : []),
      ...routes('lesson', lessons), ...routes('challenge', challenges), ['sandbox', sandbox], ...routes('scenario', scenarios),
    ]);
    this.open = open;
    this.#chooser.append(
      html('option', { value: '', hidden: '' }, 'Open…'),
      ...(start ? [html('option', { value: 'start' }, start.title)] : []),
      html('optgroup', { label: 'Guided tour' }, ...lessons.map((l, n) => html('option', { value: `lesson/${l.name}` }, `Lesson ${n + 1}: ${l.title}`))),
      html('optgroup', { label: 'Challenges' }, ...challenges.map(c => html('option', { value: `challenge/${c.name}` }, c.title))),
      html('option', { value: 'sandbox' }, 'Sandbox'),
      this.#changes,
      html('optgroup', { label: 'Built-in scenarios' }, ...scenarios.map(s => html('option', { value: `scenario/${s.name}`, title: s.title }, s.name))));
    this.#chooser.onchange = () => {
      const { value } = this.#chooser, kept = this.#places.get(value);
      this.go(kept ?? { route: value }, kept && value);
    };
    button('sandbox').onclick = () => this.go({ route: 'sandbox' });
    addEventListener('popstate', () => this.follow());
    addEventListener('pagehide', () => this.#store(storage => {
      storage.setItem(STORED_ID, this.#id);
      storage.setItem(STORED, JSON.stringify([...this.#places]));
    }));
    this.#store(storage => {
      this.#places = new Map(JSON.parse(storage.getItem(STORED) ?? '[]'));
      // Chromium can lose the entry's state in a reload that comes just after the address was written.
      const id = storage.getItem(STORED_ID), [load] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType('navigation'));
      if (id && !history.state && load?.type === 'reload') history.replaceState({ id }, '');
    });
  }

  /** @param {(storage: Storage) => void} use */
  #store(use) {
    try {
      if (!this.embedded) use(sessionStorage);
    } catch {
      // It is full or forbidden. The addresses in the tab's history hold the same.
    }
  }

  /** Opens what the address holds. The tab's own memory of it is newer, if it has one. */
  async follow() {
    const left = this.#id, turn = this.#leave(), id = history.state?.id ?? String(Math.random()), [[first]] = this.entries;
    let place, trouble;
    try {
      place = this.#places.get(id) ?? await fromFragment(location.hash);
      if (place.route && !this.entries.has(place.route) && !isChanged(place)) throw new Error(`This page has no ${place.route.slice(0, 80)}.`);
    } catch (error) {
      place = { route: first };
      trouble = /** @type {Error} */ (error).message;
    }
    if (turn !== this.#turn) return;
    history.replaceState({ id }, '');
    await this.#arrive({ ...place, route: place.route || first }, id, left);
    if (trouble) notify(`${trouble} The page shows its start instead.`, undefined, 'bad');
  }

  /**
   * Opens a place as a new entry of the history.
   * @param {Place} place
   */
  async go(place, id = String(Math.random())) {
    const left = this.#id, last = this.#places.get(left), turn = this.#leave();
    const [from, to] = [last && await toFragment(last), await toFragment(place)];
    if (turn !== this.#turn) return;
    if (from) history.replaceState({ id: left }, '', from);
    history.pushState({ id }, '', to);
    await this.#arrive(place, id, left);
  }

  #leave() {
    this.#id = this.#written = '';
    document.body.classList.add('busy');
    return ++this.#turn;
  }

  /**
   * @param {Place} place
   * @param {string} id
   * @param {string} left The document that was open.
   */
  async #arrive(place, id, left) {
    const turn = this.#turn, last = this.#places.get(left);
    await this.open(place, this.entries.get(place.route));
    if (turn !== this.#turn) return;
    this.#id = id;
    this.#places.set(id, place);
    this.#list();
    this.arrived();
    if (last && isChanged(last) && left !== id) {
      notify(`Your changes to ${this.#title(last)} are kept in the Open menu.`, { label: 'Return to them', act: () => this.go(last, left) });
    }
  }

  /** Called once a document is open. */
  arrived = () => {};

  /** @param {Place} place */
  #title({ name, route }) {
    return name ?? this.entries.get(route)?.title ?? route;
  }

  #list() {
    const changed = [...this.#places].filter(([, place]) => isChanged(place)), own = this.#places.get(this.#id);
    this.#changes.replaceChildren(...changed.map(([id, place], n) => html('option', { value: id }, `Yours ${n + 1}: ${this.#title(place)}`)));
    this.#changes.hidden = changed.length === 0;
    this.#chooser.value = isChanged(own) ? this.#id : own?.route ?? '';
  }

  /**
   * Takes note of where the open document stands.
   * @param {Place} place
   */
  note(place) {
    if (!this.#id || this.embedded) return;
    const was = this.#places.get(this.#id);
    this.#places.set(this.#id, place);
    if (isChanged(was) !== isChanged(place)) this.#list();
    if (!this.#timer) this.#write();
  }

  async #write() {
    const id = this.#id, place = this.#places.get(id);
    this.#timer = window.setTimeout(() => {
      this.#timer = 0;
      if (this.#id && this.#places.get(this.#id) !== place) this.#write();
    }, WRITE_EVERY);
    const fragment = place && await toFragment(place);
    if (!fragment || id !== this.#id || fragment === this.#written) return;
    this.#written = fragment;
    history.replaceState({ id }, '', fragment);
  }
}
