// Lays out the picture of one partition: the clients, a row for each broker, and the controller.
// The browser lays out the words. The logs and the wires are then drawn to fit what it has left them.

import { drawBroker, setTimer } from './broker.js';
import { html, svg } from './dom.js';
import { plural } from './format.js';
import { FLAGS, drawLog, scaleOf } from './log.js';
import { word } from './shapes.js';
import { drawClients, drawController } from './strips.js';
import { CLIENTS, QUORUM } from './types.js';
import { drawMessage, drawWires, placeLabels } from './wires.js';

/** @import {Film, State} from './film.js' */
/** @import {Finding, Partition} from './types.js' */
/** @import {Timer} from './broker.js' */
/** @import {Label, Ports} from './wires.js' */

/**
 * What a click on the stage leads to. A replay has no menu.
 * @typedef {{record: (id: number) => void, finding: (finding: Finding) => void, menu?: (id: number, shape: Element) => void}} Clicks
 */

const ALL_DRAWN = 6, UNITS_PER_EM = 14, TALLEST_CELL = 50;
/** The sizes of text to try, in rem, until the picture fits. Past the last it scrolls. */
const SIZES = [1, 0.93, 0.86, 0.8];
const calm = matchMedia('(prefers-reduced-motion: reduce)');

export class Stage {
  #wires = svg('svg', { class: 'wires', 'aria-hidden': 'true' });
  #gutter = html('div', { class: 'gutter', 'aria-hidden': 'true' });
  element = html('div', { class: 'stage', role: 'group', 'aria-label': 'The partition' });
  /** @type {Ports} */
  #ports = new Map();
  /** @type {Label[]} */
  #signs = [];
  /** @type {Timer[]} */
  #timers = [];
  /** @type {State | undefined} */
  #drawn;
  /** It only ever shrinks, so that the picture does not pulse as lines come and go. */
  #size = 0;
  #fitted = '';

  /**
   * @param {Film} film
   * @param {string} name The partition.
   * @param {Clicks} clicks
   */
  constructor(film, name, clicks) {
    this.film = film;
    this.name = name;
    this.clicks = clicks;
    this.lives = film.recording.records[name] ?? {};
    this.tagged = Object.values(this.lives).some(life => life.key || life.txn || life.marker);
    this.element.classList.toggle('tagged', this.tagged);
    // What the partition ever has keeps its place throughout, so that rows do not jump.
    /** @type {Set<number>} */
    this.holders = new Set();
    this.longest = 0;
    for (const replica of film.frames.flatMap(frame => frame.partitions?.[name]?.replicas ?? [])) {
      this.holders.add(replica.broker);
      this.longest = Math.max(this.longest, replica.leo);
    }
  }

  get #room() {
    return `${this.element.offsetWidth}×${this.element.offsetHeight}`;
  }

  /** Reports whether its room has changed. If so, the next draw lays everything out again. */
  resized() {
    if (this.#room === this.#fitted) return false;
    this.#drawn = undefined;
    this.#size = 0;
    return true;
  }

  /**
   * @param {State} state
   * @param {number} index
   * @param {number} time
   */
  draw(state, index, time) {
    if (state !== this.#drawn) this.#replace(state);
    for (const timer of this.#timers) setTimer(timer, this.film.lag(index, time, { partition: this.name, ...timer }));
    placeLabels(this.#gutter, [...this.#signs, ...this.film.flying(time).filter(m => (m.partition ?? this.name) === this.name)
      .flatMap(m => drawMessage(this.#ports, m, time, this.film.recording.latency))]);
  }

  /**
   * Draws a state in place of the last, keeping the focus and sliding the marks that have moved.
   * @param {State} state
   */
  #replace(state) {
    const { element } = this, marks = () => [...element.querySelectorAll('g')].filter(g => g.dataset.slide);
    const before = new Map(this.#drawn ? marks().map(g => [g.dataset.slide, Number(g.dataset.x)]) : []);
    const focused = element.contains(document.activeElement) && document.activeElement?.getAttribute('data-key');
    this.#layOut(state);
    this.#drawn = state;
    this.#fitted = this.#room;
    for (const mark of calm.matches ? [] : marks()) {
      const moved = (before.get(mark.dataset.slide) ?? NaN) - Number(mark.dataset.x);
      if (moved) mark.animate({ transform: [`translateX(${moved}px)`, 'none'] }, { duration: 280, easing: 'ease-out' });
    }
    const again = focused && element.querySelector(`[data-key="${CSS.escape(focused)}"]`);
    if (again instanceof SVGElement || again instanceof HTMLElement) again.focus({ preventScroll: true });
  }

  /** @param {State} state */
  #layOut({ cluster, partitions }) {
    const { element } = this, partition = partitions[this.name] ?? undefined, { record, finding, menu } = this.clicks;
    const holders = partition?.outline ? new Set(partition.assignment) : this.holders;
    const brokers = cluster.brokers.filter(b => cluster.brokerCount <= ALL_DRAWN || !holders.size || holders.has(b.id));
    this.#timers = [];
    const boxes = brokers.map(broker => ({ id: broker.id, box: drawBroker(broker, cluster, partition, {
      holds: holders.has(broker.id), timers: this.#timers, menu: menu && (shape => menu(broker.id, shape)),
    }) }));
    const rows = boxes.filter(({ id }) => holders.has(id)), idle = boxes.filter(({ id }) => !holders.has(id)), undrawn = cluster.brokerCount - brokers.length;
    const others = html('div', { class: 'others' }, ...idle.map(({ box }) => box),
      rows.length > 0 && word(undrawn ? `${plural(undrawn, 'other broker')} with no replica` : 'no replica', 'soft small'));
    const network = html('div', { class: 'network' }, ...rows.map(({ box }) => box), cluster.brokerCount > rows.length && others, this.#wires, this.#gutter);
    this.#gutter.replaceChildren();
    element.replaceChildren(drawClients(cluster, this.name, partition, this.lives, record), network, drawController(cluster, partition, finding));
    for (; ; this.#size++) {
      element.style.fontSize = `${SIZES[this.#size]}rem`;
      if (this.#size === SIZES.length - 1 || element.scrollHeight <= element.clientHeight + 1) break;
    }

    const x = rows[0]?.box.offsetLeft ?? others.offsetLeft;
    /** @param {HTMLElement} box */
    const port = box => ({ x, y: box.offsetTop + box.offsetHeight / 2 });
    this.#ports = new Map([[CLIENTS, { x: x / 7, y: 0 }], [QUORUM, { x: x / 7, y: network.offsetHeight }]]);
    for (const { id, box } of boxes) this.#ports.set(id, port(box));
    const { shapes, signs } = drawWires(this.#ports, cluster, partition);
    if (partition) this.#drawLogs(partition, rows);
    this.#wires.replaceChildren(...shapes);
    this.#signs = signs;
  }

  /**
   * @param {Partition} partition
   * @param {{id: number, box: HTMLElement}[]} rows
   */
  #drawLogs(partition, rows) {
    const places = rows.flatMap(({ id, box }) => [...box.querySelectorAll('.log')].map(place => ({ id, place })));
    const unit = parseFloat(getComputedStyle(this.element).fontSize) / UNITS_PER_EM, { lives, tagged } = this;
    const width = Math.min(...places.map(({ place }) => place.clientWidth)) / unit;
    const height = Math.min(Math.min(...places.map(({ place }) => place.clientHeight)) / unit - FLAGS, TALLEST_CELL);
    if (!places.length || !(width > 0)) return;
    const context = { partition, scale: scaleOf(partition, this.longest, width, tagged), height, tagged, lives, pick: this.clicks.record };
    for (const { id, place } of places) {
      const replica = partition.replicas.find(r => r.broker === id);
      if (replica) place.append(svg('svg', { viewBox: `0 0 ${width} ${height + FLAGS}` }, drawLog(replica, context)));
    }
  }
}
