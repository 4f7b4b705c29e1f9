// What needs the server: opening scenarios, changing versions, acting on the cluster and undoing.

import { fetchShow } from './api.js';
import { button, byId, html, part } from './dom.js';
import { brokerColumn, clusterColumns, openMenu } from './menu.js';
import { beginning, entitle, report } from './viewer.js';

/** @import {Catalog, Entry, Show, ShowRequest} from './types.js' */
/** @import {Column} from './menu.js' */
/** @import {Viewer} from './viewer.js' */

/** After an action from a standstill, playing stops before the first wait this long. */
const QUIET = 1e9;
const NO_TOPIC = { line: 0, text: 'There is no topic at this moment. Step forward, or type: topic orders replicas=1,2,3' };

/** @type {(show: Show, line: number) => number} */
const opening = (show, line) => (show.openings.find(o => o.line >= line) ?? show.openings[show.openings.length - 1]).position;

export class Workshop {
  /** @type {{show: Show, position: number, entry: Entry, guided: boolean}[]} */
  #past = [];
  /** Requests run in turn, so that each starts from what the last one left. @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #chooser = byId('open', HTMLSelectElement);
  #command = byId('command', HTMLInputElement);

  /**
   * @param {Viewer} viewer
   * @param {Catalog} catalog
   */
  constructor(viewer, catalog) {
    this.viewer = viewer;
    this.catalog = catalog;
    this.entry = catalog.sandbox;
    /** What the address can name, by its fragment. */
    this.entries = new Map([
      ...(catalog.start ? [catalog.start] : []).map(entry => /** @type {const} */ (['start', entry])),
      ...catalog.lessons.map(entry => /** @type {const} */ ([`lesson/${entry.name}`, entry])),
      ['sandbox', catalog.sandbox],
      ...catalog.scenarios.map(entry => /** @type {const} */ ([`scenario/${entry.name}`, entry])),
    ]);
    viewer.host = {
      versions: catalog.versions,
      vary: (side, variant) => this.#vary(variants => variants.with(side, variant)),
      follow: () => this.#follow(),
      menu: (id, shape) => this.#brokerMenu(shape, id),
      story: (side, id) => this.#story(side, id),
      goOn: () => this.act('wait 1m'),
      onward: () => this.#onward(),
    };
    part('language').textContent = catalog.help;
    this.#offer();
    this.#wireActions();
    addEventListener('hashchange', () => this.route());
  }

  #offer() {
    const { lessons, scenarios, start } = this.catalog;
    this.#chooser.append(
      html('option', { value: '', hidden: '' }, 'Open…'),
      ...(start ? [html('option', { value: 'start' }, start.title)] : []),
      html('optgroup', { label: 'Guided tour' }, ...lessons.map((l, n) => html('option', { value: `lesson/${l.name}` }, `Lesson ${n + 1}: ${l.title}`))),
      html('option', { value: 'sandbox' }, 'Sandbox'),
      html('optgroup', { label: 'Built-in scenarios' }, ...scenarios.map(s => html('option', { value: `scenario/${s.name}`, title: s.title }, s.name))));
    this.#chooser.onchange = () => this.#go(this.#chooser.value);
    button('sandbox').onclick = () => this.#go('sandbox');
    button('compare').onclick = () => this.#vary(variants => variants.length > 1 ? variants.slice(0, 1) : [variants[0], this.#contrast()]);
  }

  #wireActions() {
    for (const produce of part('actions').querySelectorAll('button')) {
      const { acks } = produce.dataset;
      if (!acks) continue;
      produce.onclick = () => this.#now().partition
        ? this.act(() => `produce ${this.viewer.partition} values=${this.#nextValue()} acks=${acks} async`) : report([NO_TOPIC]);
    }
    button('broker-menu').onclick = () => this.#brokerMenu(button('broker-menu'));
    button('cluster-menu').onclick = () => {
      const { cluster, partition } = this.#now();
      if (partition) this.#menu(button('cluster-menu'), clusterColumns(this.viewer.partition, cluster, partition));
      else report([NO_TOPIC]);
    };
    part('prompt').onsubmit = async event => {
      event.preventDefault();
      if (await this.act(this.#command.value)) this.#command.value = '';
    };
    button('undo').onclick = () => this.undo();
  }

  /** @param {string} fragment */
  #go(fragment) {
    if (location.hash === `#${fragment}`) this.route(null);
    else location.hash = fragment;
  }

  /**
   * Opens the work that was left at this address, or what the address names, or else the first entry.
   * @param {Entry | null} left
   */
  route(left = history.state) {
    const [[first]] = this.entries, named = location.hash.slice(1), fragment = this.entries.has(named) ? named : first;
    return this.open(left ?? /** @type {Entry} */ (this.entries.get(fragment)));
  }

  /** Keeps what the catalog lacks in the tab's history, so that a reload or Back loses no work. */
  #remember() {
    const { show } = this.viewer, { entry } = this;
    if (!show) return;
    const untouched = [...this.entries.values()].includes(entry) && show.text === entry.text && String(show.variants) === String(entry.variants);
    history.replaceState(untouched ? null : { ...entry, text: show.text, variants: show.variants }, '');
  }

  /** @param {Entry} entry */
  open(entry) {
    return this.#run(() => ({ text: entry.text, variants: entry.variants, focus: '' }), show => {
      this.viewer.partition = '';
      this.#enter(entry, this.catalog.lessons.includes(entry));
      this.viewer.load(show, beginning);
      if (!this.viewer.guided && show.runs.length === 1) this.viewer.panel.select(entry === this.catalog.sandbox ? 'scenario' : 'events');
    });
  }

  /**
   * @param {Entry} entry
   * @param {boolean} guided
   */
  #enter(entry, guided) {
    const lesson = this.catalog.lessons.indexOf(entry);
    this.entry = entry;
    this.viewer.guided = guided;
    this.#chooser.value = [...this.entries].find(([, other]) => other === entry)?.[0] ?? '';
    entitle(lesson < 0 ? entry.title : `${lesson + 1}. ${entry.title}`, entry.name);
  }

  /**
   * Has the server run something. If it does, what was shown can be had back by undoing.
   * @param {(show: Show) => Partial<ShowRequest>} ask
   * @param {(show: Show) => void} then
   * @returns {Promise<boolean>}
   */
  #run(ask, then) {
    const { viewer } = this;
    const done = this.#queue.then(async () => {
      const before = viewer.show, { position } = viewer.player, { entry } = this, { guided } = viewer;
      document.body.classList.add('busy');
      const request = { text: before?.text ?? '', variants: before?.variants ?? [''], focus: viewer.partition, ...ask(/** @type {Show} */ (before)) };
      viewer.player.pause();
      const answer = await fetchShow(request);
      if ('mistakes' in answer) {
        report(request.action ? answer.mistakes.map(({ text }) => ({ line: 0, text })) : answer.mistakes);
        return false;
      }
      // An action that does not fit the moment, such as starting a running broker, changes nothing.
      const refused = answer.runs[0].problems.filter(problem => request.action && problem.line === answer.actedAt);
      if (refused.length) {
        report(refused.map(({ text }) => ({ line: 0, text })));
        return false;
      }
      if (before) this.#past = [...this.#past.slice(-29), { show: before, position, entry, guided }];
      then(answer);
      return true;
    }).finally(() => {
      this.#refresh();
      document.body.classList.remove('busy');
    });
    this.#queue = done.catch(reportError);
    return done;
  }

  #refresh() {
    this.#remember();
    button('undo').disabled = this.#past.length === 0;
    button('compare').setAttribute('aria-pressed', String(this.viewer.films.length > 1));
  }

  undo() {
    const last = this.#past.pop();
    if (!last) return;
    this.#enter(last.entry, last.guided);
    this.viewer.load(last.show, () => last.position);
    this.#refresh();
  }

  /**
   * Gives a command at the present moment, in place of whatever was to come.
   * @param {string | (() => string)} command
   */
  act(command) {
    const { viewer } = this, { player } = viewer;
    let playOn = false;
    return this.#run(() => {
      const text = typeof command === 'string' ? command : command();
      playOn = /^\s*wait\b/i.test(text);
      return { action: { ...viewer.films[0].place(player.position), command: text } };
    }, show => {
      const start = opening(show, show.actedAt);
      viewer.guided = false;
      viewer.load(show, () => start);
      // What follows at once is played. Then the clock waits, so that another action can come before any timeout.
      const lulls = viewer.films.map(({ frames }) => frames.find((frame, at) =>
        frame.line > show.actedAt && (frames[at + 1]?.time ?? Infinity) - frame.time > QUIET) ?? frames[frames.length - 1]);
      player.play(playOn ? undefined : Math.max(...lulls.map(frame => frame.position)));
    });
  }

  /**
   * Runs edited text, and stays at the line that was running.
   * @param {string} text
   */
  edit(text) {
    return this.#rerun(() => ({ text }));
  }

  /** @param {(variants: string[]) => string[]} change */
  #vary(change) {
    return this.#rerun(show => ({ variants: change(show.variants) }));
  }

  /** @param {(show: Show) => Partial<ShowRequest>} ask */
  #rerun(ask) {
    const { viewer } = this;
    return this.#run(ask, show => {
      const line = viewer.films[0]?.place(viewer.player.position).line ?? 0;
      viewer.load(show, () => opening(show, line));
    });
  }

  /** Picks a version that is likely to behave differently from the one shown. */
  #contrast() {
    const { versions } = this.catalog;
    return this.viewer.show?.runs[0].kafka === versions[0] ? '2.8' : versions[0];
  }

  #follow() {
    const name = prompt('Which partition?', this.viewer.partition)?.trim();
    if (!name) return;
    this.#run(() => ({ focus: name }), show => {
      const { line } = this.viewer.films[0].place(this.viewer.player.position);
      this.viewer.partition = name;
      this.viewer.load(show, () => opening(show, line));
      if (this.viewer.partition !== name) report([{ line: 0, text: `The scenario has no partition ${name}.` }]);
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

  #onward() {
    const { lessons } = this.catalog, at = lessons.indexOf(this.entry);
    if (at < 0) return undefined;
    const next = lessons.at(at + 1);
    return { label: next ? 'Next lesson' : 'Sandbox', go: () => this.#go(next ? `lesson/${next.name}` : 'sandbox') };
  }

  #now() {
    const [film] = this.viewer.films, { cluster, partitions } = film.states[film.at(this.viewer.player.position).index];
    return { cluster, partition: partitions[this.viewer.partition] ?? undefined };
  }

  /** Names the next record: a to z, and then a2 and so on. */
  #nextValue() {
    const [film] = this.viewer.films, { time } = film.at(this.viewer.player.position);
    const sent = Object.values(film.recording.records[this.viewer.partition] ?? {}).filter(life => (life.moments?.[0].time ?? 0) <= time);
    const taken = new Set(sent.map(life => life.value));
    for (let n = 0; ; n++) {
      const value = String.fromCharCode(97 + n % 26) + (n < 26 ? '' : Math.floor(n / 26) + 1);
      if (!taken.has(value)) return value;
    }
  }

  /**
   * @param {Element} anchor
   * @param {number} [only] One broker, in place of all that have the partition.
   */
  #brokerMenu(anchor, only) {
    const { cluster, partition } = this.#now();
    const brokers = cluster.brokers.filter(({ id }) => only === undefined ? cluster.brokerCount <= 6 || partition?.assignment.includes(id) : id === only);
    this.#menu(anchor, brokers.map(broker => brokerColumn(broker, cluster, partition)));
  }

  /**
   * @param {Element} anchor
   * @param {Column[]} columns
   */
  #menu(anchor, columns) {
    this.viewer.player.pause();
    openMenu(anchor, columns, ({ command, draft }) => {
      if (!draft) {
        this.act(command);
        return;
      }
      this.#command.value = command;
      this.#command.focus();
    });
  }
}
