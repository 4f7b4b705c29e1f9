// One run on the screen: its version and clock, the stage, what has just happened, and the plots.

import { html, setText } from './dom.js';
import { clock, count } from './format.js';
import { plots } from './plots.js';
import { Stage } from './stage.js';

/** @import {Film} from './film.js' */
/** @import {Clicks} from './stage.js' */

/**
 * What a pane's controls lead to. A replay can follow no other partition.
 * @typedef {Clicks & {focus: (partition: string) => void, other?: () => void}} PaneControls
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
 * @param {Film} film
 * @param {string} name
 * @param {PaneControls} controls
 */
function partitionControl(film, name, { focus, other }) {
  const { partitions } = film.recording;
  const more = other && film.states.some(state => state.cluster.partitionCount > partitions.length);
  if (partitions.length < 2) return html('span', { class: 'partition' }, name.slice(0, 40));
  const select = html('select', { class: 'partition', 'aria-label': 'Partition' },
    ...partitions.map(p => html('option', { value: p }, p)), more && html('option', { value: '' }, 'another…'));
  select.value = name;
  select.onchange = () => {
    const chosen = select.value;
    select.value = name;
    if (chosen) focus(chosen);
    else other?.();
  };
  return select;
}

export class Pane {
  #pace = html('span', { class: 'pace' });
  #clock = html('span', { class: 'clock' });
  #now = html('p', { class: 'now' });
  #index = -1;

  /**
   * @param {Film} film
   * @param {{version: HTMLElement, settings: HTMLElement | false}} head
   * @param {string} name The partition.
   * @param {PaneControls} controls
   */
  constructor(film, head, name, controls) {
    this.film = film;
    this.stage = new Stage(film, name, controls);
    this.plots = plots(film, name);
    this.element = html('section', { class: 'pane card', 'aria-label': `Kafka ${film.recording.kafka}` },
      html('div', { class: 'row' }, head.version, partitionControl(film, name, controls), this.#pace, this.#clock),
      head.settings, this.stage.element, this.#now, html('div', { class: 'plots' }, ...this.plots.map(plot => plot.element)));
  }

  /**
   * Says whether a note is about the partition that is drawn, or at least about none of the others.
   * @param {string} note
   */
  #concerns(note) {
    const words = note.split(/[ ,:;]/);
    return words.includes(this.stage.name) || !this.film.recording.partitions.some(name => words.includes(name));
  }

  /**
   * @param {number} position
   * @param {number} speed Or 0 while paused.
   */
  draw(position, speed) {
    const { index, time, rate } = this.film.at(position);
    this.stage.draw(index, time);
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
