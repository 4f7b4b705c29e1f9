// Lays out the picture of one partition: the clients, a row for each broker, and the controller.

import { SIDE, drawBroker, setTimer } from './broker.js';
import { svg } from './dom.js';
import { count } from './format.js';
import { scaleOf } from './log.js';
import { measure, rect, squeeze } from './shapes.js';
import { clientLines, controllerLines } from './strips.js';
import { CLIENTS, QUORUM } from './types.js';
import { drawMessage, drawWires } from './wires.js';

/** @import {Film, State} from './film.js' */
/** @import {Finding} from './types.js' */
/** @import {Timer} from './broker.js' */
/** @import {Ports} from './wires.js' */

/**
 * What a click on the stage leads to. A replay has no menu.
 * @typedef {{record: (id: number) => void, finding: (finding: Finding) => void, menu?: (id: number, shape: Element) => void}} Clicks
 */

const LINE = 20, GAP = 5, SLIM = 25, LOW = 79, TALL = 112, ALL_DRAWN = 6;
const calm = matchMedia('(prefers-reduced-motion: reduce)');

export class Stage {
  #still = svg('g');
  #moving = svg('g', { 'aria-hidden': 'true' });
  element = svg('svg', { class: 'stage', role: 'group', 'aria-label': 'The cluster', preserveAspectRatio: 'xMidYMin meet' }, this.#still, this.#moving);
  /** @type {Ports} */
  #ports = new Map();
  /** @type {Timer[]} */
  #timers = [];
  /** @type {State | undefined} */
  #drawn;

  /**
   * @param {Film} film
   * @param {string} name The partition.
   * @param {Clicks} clicks
   */
  constructor(film, name, clicks) {
    this.film = film;
    this.name = name;
    this.clicks = clicks;
    // What the partition ever has keeps its place throughout, so that rows do not jump.
    /** @type {Set<number>} */
    this.holders = new Set();
    this.longest = 0;
    for (const replica of film.frames.flatMap(frame => frame.partitions?.[name]?.replicas ?? [])) {
      this.holders.add(replica.broker);
      this.longest = Math.max(this.longest, replica.leo);
    }
  }

  /** Makes the next draw lay everything out again. */
  resized() {
    this.#drawn = undefined;
  }

  /**
   * @param {number} index
   * @param {number} time
   */
  draw(index, time) {
    const state = this.film.states[index];
    if (state !== this.#drawn) this.#replace(state);
    for (const timer of this.#timers) setTimer(timer, this.film.lag(index, time, { partition: this.name, ...timer }));
    this.#moving.replaceChildren(...this.film.flying(time).filter(m => (m.partition ?? this.name) === this.name)
      .flatMap(m => drawMessage(this.#ports, m, time, this.film.recording.latency)));
  }

  /**
   * Draws a state in place of the last, keeping the focus and sliding the marks that have moved.
   * @param {State} state
   */
  #replace(state) {
    const marks = () => [...this.#still.querySelectorAll('g')].filter(g => g.dataset.slide);
    const before = new Map(this.#drawn ? marks().map(g => [g.dataset.slide, Number(g.dataset.x)]) : []);
    const focused = this.#still.contains(document.activeElement) && document.activeElement?.getAttribute('data-key');
    this.#layOut(state);
    this.#drawn = state;
    for (const mark of calm.matches ? [] : marks()) {
      const moved = (before.get(mark.dataset.slide) ?? NaN) - Number(mark.dataset.x);
      if (moved) mark.animate({ transform: [`translateX(${moved}px)`, 'none'] }, { duration: 280, easing: 'ease-out' });
    }
    const again = focused && this.#still.querySelector(`[data-key="${CSS.escape(focused)}"]`);
    if (again instanceof SVGElement) again.focus();
  }

  /** @param {State} state */
  #layOut({ cluster, partitions }) {
    const partition = partitions[this.name] ?? undefined, lives = this.film.recording.records[this.name] ?? {}, { record, finding, menu } = this.clicks;
    const brokers = cluster.brokers.filter(b => cluster.brokerCount <= ALL_DRAWN || !this.holders.size || this.holders.has(b.id));
    const above = clientLines(partition, lives, record), below = controllerLines(cluster, partition, brokers.length, finding);
    const full = brokers.filter(b => this.holders.has(b.id)).length;
    const fixed = (above.length + below.length) * LINE + 16 + (brokers.length - full) * SLIM + (brokers.length + 1) * GAP + 2;

    // One unit is a fifteenth of the page's text size: less if the picture would not fit, and more if it leaves room.
    const box = this.element.getBoundingClientRect(), natural = parseFloat(getComputedStyle(document.documentElement).fontSize) / 15;
    const fitting = Math.min(natural, box.height / (fixed + full * LOW), box.width / 590);
    const unit = Math.max(fitting, Math.min(1.4 * natural, box.height / (fixed + full * TALL), box.width / 680)) || 1;
    const width = box.width / unit, height = box.height / unit, tall = Math.min((height - fixed) / full, TALL);
    const gutter = width > 760 ? 170 : 112;
    this.element.setAttribute('viewBox', `0 0 ${width} ${height}`);

    const left = gutter + 18 + measure('HW 0', 14), leo = measure(`LEO ${count(this.longest)}`, 14);
    const scale = partition && scaleOf(partition, this.longest, left, width - left - SIDE - Math.max(14, leo - 60));
    const log = partition && scale && { partition, scale, height: Math.min(tall - 50, 40), lives, pick: record };
    let y = 1;
    /** @type {(height: number, ...shapes: SVGElement[]) => SVGElement} */
    const place = (height, ...shapes) => {
      const group = svg('g', { transform: `translate(0 ${y})` }, ...shapes);
      y += height + GAP;
      return group;
    };
    /** @param {SVGTextElement[]} lines */
    const strip = lines => {
      lines.forEach((line, n) => {
        line.setAttribute('y', String(19 + n * LINE));
        line.dataset.room = String(width - 16);
      });
      return place(lines.length * LINE + 8, rect(1, 0, width - 2, lines.length * LINE + 8, 'box strip'), ...lines);
    };

    this.#timers = [];
    const clients = strip(above);
    this.#ports = new Map([[CLIENTS, { x: 24, y: y - GAP }]]);
    const rows = brokers.map(broker => {
      const height = this.holders.has(broker.id) ? tall : SLIM;
      this.#ports.set(broker.id, { x: gutter, y: y + height / 2 });
      return place(height, drawBroker(broker, cluster, {
        x: gutter, width: width - gutter - 2, height, log, timers: this.#timers, menu: menu && (shape => menu(broker.id, shape)),
      }));
    });
    this.#ports.set(QUORUM, { x: 24, y });
    this.#still.replaceChildren(clients, ...rows, strip(below), ...drawWires(this.#ports, cluster, partition));
    for (const line of this.#still.querySelectorAll('text')) if (line.dataset.room) squeeze(line, Number(line.dataset.room));
  }
}
