// Plots a partition's lag, ISR size and ack latency against the cluster's clock.

import { behind } from './broker.js';
import { html, setText, svg } from './dom.js';
import { lastIndex } from './film.js';
import { count, span } from './format.js';

/** @import {Film} from './film.js' */
/** @import {Partition} from './types.js' */
/** @typedef {{index: number, time: number, value: number}} Point */

const WIDTH = 1000, HEIGHT = 100;

/**
 * Returns a plot, and the function that moves it to a frame and a time.
 * @param {Film} film
 * @param {string} title
 * @param {(index: number) => number | undefined} read
 * @param {(value: number) => string} spell
 * @param {boolean} dots
 */
function plot(film, title, read, spell, dots) {
  /** @type {Point[]} */
  const points = [];
  film.frames.forEach(({ time }, index) => {
    const value = read(index);
    if (value !== undefined && (dots || value !== points.at(-1)?.value)) points.push({ index, time, value });
  });
  const top = points.reduce((most, point) => Math.max(most, point.value), 0);
  /** @param {number} time */
  const x = time => (15 + time / (film.end || 1) * (WIDTH - 30)).toFixed(1);
  const d = points.map(({ time, value }, n) => {
    const y = (HEIGHT - 8 - value / (top || 1) * (HEIGHT - 22)).toFixed(1);
    return dots || n === 0 ? `M${x(time)} ${y}h0` : `H${x(time)}V${y}`;
  }).join('') + (dots || !points.length ? '' : `H${x(film.end)}`);

  const now = html('b'), future = svg('rect', { width: WIDTH, height: HEIGHT }), cursor = svg('line', { y2: HEIGHT });
  const element = html('figure', { title: `${title}, from 0 to ${span(film.end)}` },
    html('figcaption', {}, html('span', {}, title), now, html('span', {}, points.length ? `max ${spell(top)}` : '')),
    svg('svg', { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: 'none', 'aria-hidden': 'true' },
      svg('path', { d, class: dots ? 'dots' : undefined }), future, cursor));
  /** @type {(index: number, time: number) => void} */
  const move = (index, time) => {
    const point = points[lastIndex(points, p => p.index <= index)];
    setText(now, point ? spell(point.value) : '–');
    future.setAttribute('x', String(Number(x(time)) + 8));
    cursor.setAttribute('transform', `translate(${x(time)} 0)`);
  };
  return { element, move };
}

/**
 * Returns how far behind the leader counts its slowest follower, as the rows say it.
 * @param {Partition | null | undefined} partition
 */
function lag(partition) {
  const leader = partition?.replicas.find(r => r.broker === partition.leader);
  if (!partition || !leader) return partition?.lag;
  // Of a follower that has not fetched, only its log can say.
  return Math.max(partition.lag, ...(leader.followers ?? []).filter(known => known.leo >= 0).map(known => behind(leader, known)));
}

/**
 * @param {Film} film
 * @param {string} name The partition.
 */
export function plots(film, name) {
  /** @param {number} index */
  const partition = index => film.states[index].partitions[name];
  return [
    plot(film, 'Records behind', index => lag(partition(index)), count, false),
    plot(film, 'ISR size', index => partition(index)?.isr.length, count, false),
    plot(film, 'Ack time', index => film.frames[index].acks?.[name], span, true),
  ];
}
