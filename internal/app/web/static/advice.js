// Finds what would have prevented a run's damage, and shows a remedy's run beside it.

import { post } from './api.js';
import { button, html, part } from './dom.js';
import { momentAt, positionOf } from './moment.js';

/** @import {Advice, LossAdvice, Problem, Show} from './types.js' */
/** @import {Viewer} from './viewer.js' */

export class Adviser {
  /** Replays are costly, so each run's are asked for once, and only when wanted. @type {WeakMap<object, Promise<Advice | string>>} */
  #asked = new WeakMap();
  /** A replay's own show, while one with a remedy is on the screen. @type {Show | undefined} */
  #home;

  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.viewer = viewer;
    button('alone').onclick = () => this.#swap(this.#home, undefined);
  }

  /**
   * Returns the advice on a run, or why there is none.
   * @param {Show} show
   * @param {number} side
   * @returns {Promise<Advice | string>}
   */
  async of(show, side) {
    if (!this.viewer.host) return (side === 0 && (this.#home ?? show).advice) || 'This file has no replays of this run. isrsim run makes them.';
    const run = show.runs[side], asked = this.#asked.get(run) ?? this.#ask(show, side);
    this.#asked.set(run, asked);
    return asked;
  }

  /**
   * @param {Show} show
   * @param {number} side
   */
  async #ask(show, side) {
    /** @type {Advice | {mistakes: Problem[]}} */
    const answer = await post('api/advice', { text: show.text, variant: show.variants[side] });
    if (!('mistakes' in answer)) return answer;
    this.#asked.delete(show.runs[side]);
    return `No replays were made: ${answer.mistakes[0].text}`;
  }

  /**
   * Lists the remedies for one loss, each with its button.
   * @param {Show} show
   * @param {number} side
   * @param {LossAdvice} loss
   */
  list(show, side, { finding, remedies }) {
    return [html('p', {}, finding), html('ul', { class: 'remedies' }, ...remedies.map(({ changes, text }) => {
      const words = changes.join(' '), go = this.#way(show, side, words);
      const offer = go ? html('button', { 'aria-label': `Show ${words} beside this run` }, 'Show beside this run') : html('small', {}, 'This file lacks that run.');
      offer.onclick = go ?? null;
      return html('li', {}, html('span', {}, html('code', {}, words), text.slice(words.length)), offer);
    }))];
  }

  /**
   * Returns what shows a remedy beside a run, if anything can.
   * @param {Show} show
   * @param {number} side
   * @param {string} changes
   */
  #way(show, side, changes) {
    const { host } = this.viewer, variant = show.variants[side], home = this.#home ?? show, both = home.advice?.beside?.[changes];
    if (!host) return both && (() => this.#swap(both, home));
    // A side that has changes of its own cannot be the first, so the remedy joins them.
    return () => host.edit({ sides: /\bwith\b/.test(variant) ? ['', `${variant} ${changes}`] : [variant, `${variant} with ${changes}`.trim()] });
  }

  /**
   * @param {Show | undefined} next
   * @param {Show | undefined} home
   */
  #swap(next, home) {
    const { show, player } = this.viewer;
    if (!next || !show) return;
    const moment = momentAt(show, player.position);
    this.#home = home;
    part('alone').hidden = !home;
    this.viewer.load(next, () => positionOf(next, moment));
  }
}
