// The small parts of the stage. Words are HTML, which wraps, and only logs and wires are SVG.

import { html, svg } from './dom.js';

/** @import {Child} from './dom.js' */

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement('canvas').getContext('2d'));
const family = getComputedStyle(document.documentElement).fontFamily;

/**
 * Returns the width of text, in a log's units.
 * @param {string} words
 * @param {number} size
 * @param {boolean} bold
 */
export function measure(words, size, bold = true) {
  ruler.font = `${bold ? 'bold ' : ''}${size}px ${family}`;
  return ruler.measureText(words).width;
}

/**
 * @param {number} x
 * @param {number} y
 * @param {string} style
 * @param {Child[]} words
 */
export const text = (x, y, style, ...words) => svg('text', { x, y, class: style }, ...words);

/**
 * @param {number} x
 * @param {number} y
 * @param {number} width
 * @param {number} height
 * @param {string} [style]
 */
export const rect = (x, y, width, height, style) => svg('rect', { x, y, width: Math.max(width, 0), height, rx: 4, class: style });

/**
 * @param {string} words
 * @param {string} [style]
 */
export const word = (words, style) => html('span', { class: style }, words);

/**
 * @param {string} words
 * @param {string} style
 */
export const badge = (words, style = '') => word(words, `badge ${style}`);

/**
 * Makes a shape a button. The key lets it keep the keyboard's focus when the stage is drawn again.
 * @template {SVGElement | HTMLElement} E
 * @param {E} shape
 * @param {string} key
 * @param {string} label
 * @param {(event?: MouseEvent) => void} pressed
 */
export function pressable(shape, key, label, pressed) {
  shape.setAttribute('role', 'button');
  shape.setAttribute('tabindex', '0');
  shape.setAttribute('aria-label', label);
  shape.dataset.key = key;
  if (shape instanceof HTMLElement) shape.title = label;
  else shape.append(svg('title', {}, label));
  shape.onclick = pressed;
  shape.onkeydown = event => {
    if (event.key === 'Enter') {
      event.preventDefault();
      pressed();
    }
  };
  return shape;
}

/**
 * Moves labels along a line, as little as it takes for none to overlap or leave [0, room].
 * @param {{at: number, size: number}[]} labels Where each would like to begin, in order.
 * @param {number} room
 * @returns {number[]} Where each begins.
 */
export function spread(labels, room) {
  let edge = 0;
  const starts = labels.map(({ at, size }) => {
    const start = Math.max(at, edge);
    edge = start + size;
    return start;
  });
  edge = room;
  for (let n = labels.length - 1; n >= 0; n--) edge = starts[n] = Math.min(starts[n], edge - labels[n].size);
  return starts;
}
