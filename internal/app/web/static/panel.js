// The panel beside the stage: the events so far, the scenario, the details of what was clicked, and the ending.

import { button, html, part } from './dom.js';
import { clock, shorten, sideName } from './format.js';
import { ending, story } from './story.js';

/** @import {Adviser} from './advice.js' */
/** @import {Film} from './film.js' */
/** @import {Finding, Life, Show} from './types.js' */

const TABS = ['events', 'scenario', 'details', 'ending'];
const MOST_EVENTS = 120, MOST_LINES = 5000, LONGEST_LINE = 400;

/** @param {string} line */
const isQuiet = line => /^\s*(\[.*?\]\s*)?(wait\b|expect\b|#)/i.test(line);

export class Panel {
  /** @type {string[]} */
  #lines = [];
  /** @type {Show | undefined} */
  #show;
  /** @type {Film[]} */
  #films = [];
  /** The frames that were drawn last, one of each run. */
  #drawn = '';
  #tab = 'events';
  /** The run that the details are of. */
  #side = 0;

  /**
   * @param {(position: number) => void} seek
   * @param {() => void} changed Called when the panel needs drawing.
   * @param {Adviser} adviser
   */
  constructor(seek, changed, adviser) {
    this.seek = seek;
    this.changed = changed;
    this.adviser = adviser;
    for (const tab of TABS) button(`tab-${tab}`).onclick = () => this.select(tab);
    button('toggle-panel').onclick = () => this.reveal(part('panel').hidden);
    button('close-panel').onclick = () => this.reveal(false);
    this.#showTab();
  }

  /** @param {boolean} shown */
  reveal(shown) {
    part('panel').hidden = !shown;
    button('toggle-panel').setAttribute('aria-pressed', String(shown));
    this.#drawn = '';
    this.changed();
  }

  /** @param {string} tab */
  select(tab) {
    this.#tab = tab;
    this.#showTab();
    this.reveal(true);
  }

  #showTab() {
    for (const tab of TABS) {
      part(tab).hidden = tab !== this.#tab;
      button(`tab-${tab}`).setAttribute('aria-selected', String(tab === this.#tab));
    }
  }

  /**
   * @param {Show} show
   * @param {Film[]} films
   */
  load(show, films) {
    this.#show = show;
    this.#films = films;
    this.#drawn = '';
    this.#lines = show.text.trimEnd().split(/\r\n|\r|\n/);
    const problems = [...show.warnings, ...show.runs.flatMap((run, side) =>
      run.problems.map(({ line, text }) => ({ line, text: films.length > 1 ? `${sideName(show, side)}: ${text}` : text })))];
    part('lines').replaceChildren(...this.#lines.slice(0, MOST_LINES).map((line, n) => {
      const item = html('li', { value: n + 1, class: line.trim().startsWith('#') ? 'comment' : undefined }, shorten(line, LONGEST_LINE),
        ...problems.filter(problem => problem.line === n + 1).map(problem => html('strong', {}, problem.text)));
      item.onclick = () => this.seek(show.openings.find(opening => opening.line > n)?.position ?? Infinity);
      return item;
    }), ...(this.#lines.length > MOST_LINES ? [html('li', { class: 'comment' }, 'Save has the rest.')] : []));
    this.#side = 0;
    part('details').replaceChildren(html('p', {}, 'Click a record for its story.'));
    part('ending').replaceChildren();
  }

  /**
   * Opens the details with something to read.
   * @param {HTMLElement[]} parts
   */
  present(...parts) {
    part('details').replaceChildren(...parts);
    this.select('details');
    part('details').scrollTop = 0;
  }

  /**
   * Shows the story of a record of one run.
   * @param {Film} film
   * @param {Life | undefined} life
   */
  tell(film, life) {
    const side = this.#films.indexOf(film);
    if (!this.#show || side < 0) return; // another run has been loaded since the click
    this.#side = side;
    this.present(...story(this.#show, side, life, this.adviser));
  }

  /** @param {Finding} finding */
  explain({ cause, evidence, fix }) {
    this.present(html('h2', {}, `Doctor: ${cause}`), html('p', {}, evidence), html('h3', {}, 'On a real cluster'), html('pre', {}, fix));
  }

  /** @param {number} position */
  draw(position) {
    const show = this.#show;
    if (!show || part('panel').hidden) return;
    const now = this.#films.map(film => film.at(position)), drawn = now.map(({ index }) => index).join();
    for (const moment of part('details').querySelectorAll('[data-time]')) {
      moment.classList.toggle('future', Number(moment.getAttribute('data-time')) > now[this.#side].time);
    }
    if (drawn === this.#drawn) return;
    this.#drawn = drawn;
    if (this.#tab === 'events') this.#listEvents(show, now.map(({ index }) => index));
    if (this.#tab === 'scenario') this.#markLine(this.#films[0].frames[now[0].index].line);
    if (this.#tab === 'ending' && !part('ending').hasChildNodes()) part('ending').append(...show.runs.map((_, side) => ending(show, side, this.adviser)));
  }

  /**
   * Lists the latest events of all runs, in the order of the screen.
   * @param {Show} show
   * @param {number[]} indexes The present frame of each.
   */
  #listEvents(show, indexes) {
    const events = indexes.flatMap((index, side) => this.#eventsOf(show, side, index)).sort((a, b) => a.position - b.position);
    part('events').replaceChildren(...events.slice(-MOST_EVENTS).map(event => event.item));
    part('events').scrollTop = part('events').scrollHeight;
  }

  /**
   * @param {Show} show
   * @param {number} side
   * @param {number} index
   */
  #eventsOf(show, side, index) {
    const { frames } = this.#films[side], split = this.#films.length > 1;
    const whose = () => split && html('abbr', { class: 'side', title: sideName(show, side) }, 'AB'[side]);
    /** @type {{position: number, item: HTMLElement}[]} */
    const events = [];
    for (let at = index; at >= 0 && events.length < MOST_EVENTS; at--) {
      const frame = frames[at], command = frame.opens && !frame.leftOut && at < index && this.#lines[frame.line - 1];
      /** @type {(words: string, style: string) => HTMLElement} */
      const item = (words, style) => html('li', { class: style }, html('time', {}, clock(frame.time)), html('span', {}, whose(), words));
      const own = [
        ...(frame.earlier ?? []).map(note => item(note, '')),
        ...(frame.notes ?? []).map(note => item(note, `weight-${frame.weight}`)),
        ...(frame.output ? [html('li', {}, html('pre', {}, whose(), split && '\n', frame.output))] : []),
        ...(command && !isQuiet(command) ? [item(`> ${shorten(command, 160)}`, 'command')] : []),
      ];
      for (const one of own) one.onclick = () => this.seek(frame.position);
      events.unshift(...own.map(one => ({ position: frame.position, item: one })));
    }
    return events;
  }

  /** @param {number} line */
  #markLine(line) {
    const lines = part('lines'), item = lines.children[Math.min(line, lines.children.length) - 1];
    if (!(item instanceof HTMLElement) || item.hasAttribute('aria-current')) return;
    lines.querySelector('[aria-current]')?.removeAttribute('aria-current');
    item.setAttribute('aria-current', 'step');
    lines.scrollTop = item.offsetTop - lines.clientHeight / 2;
  }
}
