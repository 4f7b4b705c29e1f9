// One run on the screen: its version and clock, the stage or the map, what has just happened, and the plots.

import { html, setText } from './dom.js';
import { clock, count } from './format.js';
import { plots } from './plots.js';
import { Stage } from './stage.js';

/** @import {Overview} from './overview.js' */
/** @import {Clicks} from './stage.js' */

/**
 * What a pane's controls lead to.
 * @typedef {Clicks & {focus: (partition: string) => void}} PaneControls
 */

/** @param {number} rate How many times faster than life. */
function pace(rate) {
  /** @param {number} n */
  const round = n => count(Number(n.toPrecision(1)));
  return rate >= 1.5 ? `${round(rate)}× faster` : rate > 0 && rate <= 0.67 ? `${round(1 / rate)}× slower` : '';
}

/**
 * Joins as many of the last notes as fit on two lines. The last is the outcome of the others.
 * @param {string[]} notes
 */
function latest(notes) {
  return notes.reduceRight((kept, note, at) => !kept || notes.slice(at).join(' · ').length < 140 ? notes.slice(at).join(' · ') : kept, '');
}

/**
 * Offers the partitions that the film follows. The map has all the others.
 * @param {string[]} partitions
 * @param {string} name
 * @param {PaneControls} controls
 */
function partitionControl(partitions, name, { focus }) {
  if (partitions.length < 2) return html('span', { class: 'partition' }, name.slice(0, 40));
  const select = html('select', { class: 'partition', 'aria-label': 'Partition' }, ...[...new Set([...partitions, name])].map(p => html('option', { value: p }, p)));
  select.value = name;
  select.onchange = () => focus(select.value);
  return select;
}

export class Pane {
  #pace = html('span', { class: 'pace' });
  #clock = html('span', { class: 'clock' });
  #now = html('p', { class: 'now' });
  #index = -1;

  /**
   * @param {Overview} overview
   * @param {{version: HTMLElement, settings: HTMLElement | false}} head
   * @param {string} name The partition.
   * @param {boolean} mapped Whether the map takes the place of the stage.
   * @param {PaneControls} controls
   */
  constructor(overview, head, name, mapped, controls) {
    const { film } = overview, { kafka, partitions } = film.recording;
    this.film = film;
    this.overview = overview;
    this.mapped = mapped;
    this.stage = new Stage(film, name, controls);
    this.plots = mapped || !partitions.includes(name) ? [] : plots(film, name);
    this.element = html('section', { class: 'pane card', 'aria-label': `Kafka ${kafka}` },
      html('div', { class: 'row' }, head.version, !mapped && partitionControl(partitions, name, controls), head.settings, html('span', { class: 'when' }, this.#pace, this.#clock)),
      overview.line, mapped ? overview.map.element : this.stage.element,
      html('div', { class: 'foot' }, this.#now, this.plots.length > 0 && html('div', { class: 'plots' }, ...this.plots.map(plot => plot.element))));
  }

  /**
   * Says whether a note is about the partition that is drawn, or at least about none of the others.
   * @param {string} note
   */
  #concerns(note) {
    const words = note.split(/[ ,:;]/);
    return this.mapped || words.includes(this.stage.name) || !words.some(word => this.overview.atlas.names.has(word));
  }

  /**
   * @param {number} position
   * @param {number} speed Or 0 while paused.
   */
  draw(position, speed) {
    const { index, time, rate } = this.film.at(position);
    const { stage, overview, mapped } = this;
    overview.draw(index, time, stage.name, mapped);
    if (!mapped) stage.draw(overview.stateOf(stage.name, index, time), index, time);
    for (const plot of this.plots) plot.move(index, time);
    setText(this.#clock, clock(time));
    if (rate || !speed) setText(this.#pace, pace(rate * speed));
    if (index !== this.#index) {
      const told = this.film.frames.findLast((frame, at) => at <= index && frame.notes?.some(note => this.#concerns(note)));
      this.#now.className = `now weight-${told?.weight}`;
      setText(this.#now, latest(told?.notes?.filter(note => this.#concerns(note)) ?? []));
      this.#index = index;
    }
  }
}
