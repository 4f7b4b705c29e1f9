// The panel beside the stage: the events so far, the scenario, and the details of what was clicked.

import { button, html, part } from './dom.js';
import { clock, shorten } from './format.js';

/** @import {Film} from './film.js' */
/** @import {Finding, Life, Show} from './types.js' */

const TABS = ['events', 'scenario', 'details'];
const MOST_EVENTS = 120, MOST_LINES = 5000, LONGEST_LINE = 400;

/** @param {string} line */
const isQuiet = line => /^\s*(\[.*?\]\s*)?(wait|expect)\b/i.test(line);

export class Panel {
  /** @type {string[]} */
  #lines = [];
  /** @type {Film | undefined} */
  #film;
  #index = -1;
  #tab = 'events';
  /** @type {{time: number, item: HTMLElement}[]} */
  #moments = [];

  /**
   * @param {(position: number) => void} seek
   * @param {() => void} changed Called when the panel needs drawing.
   */
  constructor(seek, changed) {
    this.seek = seek;
    this.changed = changed;
    for (const tab of TABS) button(`tab-${tab}`).onclick = () => this.select(tab);
    button('toggle-panel').onclick = () => this.reveal(part('panel').hidden);
    this.#showTab();
  }

  /** @param {boolean} shown */
  reveal(shown) {
    part('panel').hidden = !shown;
    button('toggle-panel').setAttribute('aria-pressed', String(shown));
    this.#index = -1;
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
   * @param {Film} film The run whose events are listed.
   */
  load(show, film) {
    this.#film = film;
    this.#index = -1;
    this.#lines = show.text.trimEnd().split(/\r\n|\r|\n/);
    const problems = [...show.warnings, ...show.runs.flatMap(run => run.problems)];
    part('lines').replaceChildren(...this.#lines.slice(0, MOST_LINES).map((line, n) => {
      const item = html('li', { value: n + 1, class: line.trim().startsWith('#') ? 'comment' : undefined }, shorten(line, LONGEST_LINE),
        ...problems.filter(problem => problem.line === n + 1).map(problem => html('strong', {}, problem.text)));
      item.onclick = () => this.seek(show.openings.find(opening => opening.line > n)?.position ?? Infinity);
      return item;
    }), ...(this.#lines.length > MOST_LINES ? [html('li', { class: 'comment' }, 'Save has the rest.')] : []));
    this.#detail(html('p', {}, 'Click a record for its story.'),
      ...show.runs.flatMap(run => [html('h3', {}, 'How the run ends'), html('p', {}, run.report)]));
  }

  /** @param {HTMLElement[]} parts */
  #detail(...parts) {
    this.#moments = [];
    part('details').replaceChildren(...parts);
  }

  /**
   * Shows a record's story, and lists the events of its run from now on.
   * @param {Film} film
   * @param {Life | undefined} life
   */
  tell(film, life) {
    const moments = (life?.moments ?? []).map(({ time, text }) => ({ time, item: html('li', {}, html('time', {}, clock(time)), html('span', {}, text)) }));
    if (life) {
      this.#detail(html('h2', {}, life.value ? `Record ${life.value}` : 'A record'), html('ol', {}, ...moments.map(moment => moment.item)),
        html('h3', {}, 'At the end of the run'), html('p', {}, life.story || 'Retention has removed it.'));
    } else {
      this.#detail(html('p', {}, 'This file has the stories of the first records, and of the first that came to harm. isrsim ui tells that of any record.'));
    }
    this.#film = film;
    this.#moments = moments;
    this.select('details');
  }

  /** @param {Finding} finding */
  explain({ cause, evidence, fix }) {
    this.#detail(html('h2', {}, `Doctor: ${cause}`), html('p', {}, evidence), html('h3', {}, 'On a real cluster'), html('pre', {}, fix));
    this.select('details');
  }

  /** @param {number} position */
  draw(position) {
    if (!this.#film || part('panel').hidden) return;
    const { index, time } = this.#film.at(position);
    for (const moment of this.#moments) moment.item.classList.toggle('future', moment.time > time);
    if (index === this.#index) return;
    this.#index = index;
    if (this.#tab === 'events') this.#listEvents(this.#film, index);
    if (this.#tab === 'scenario') this.#markLine(this.#film.frames[index].line);
  }

  /**
   * @param {Film} film
   * @param {number} index
   */
  #listEvents(film, index) {
    /** @type {HTMLElement[]} */
    const items = [];
    for (let at = index; at >= 0 && items.length < MOST_EVENTS; at--) {
      const frame = film.frames[at], command = frame.opens && !frame.leftOut && at < index && this.#lines[frame.line - 1];
      /** @type {(words: string, style: string) => HTMLElement} */
      const item = (words, style) => html('li', { class: style }, html('time', {}, clock(frame.time)), html('span', {}, words));
      const own = [
        ...(frame.earlier ?? []).map(note => item(note, '')),
        ...(frame.notes ?? []).map(note => item(note, `weight-${frame.weight}`)),
        ...(frame.output ? [html('li', {}, html('pre', {}, frame.output))] : []),
        ...(command && !isQuiet(command) ? [item(`> ${shorten(command, 160)}`, 'command')] : []),
      ];
      for (const one of own) one.onclick = () => this.seek(frame.position);
      items.unshift(...own);
    }
    part('events').replaceChildren(...items);
    part('events').scrollTop = part('events').scrollHeight;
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
