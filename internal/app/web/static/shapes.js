// The small shapes of the stage.

import { svg } from './dom.js';

/** @import {Child} from './dom.js' */

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement('canvas').getContext('2d'));
const family = getComputedStyle(document.documentElement).fontFamily;

/**
 * Returns the width of bold text, in the stage's units.
 * @param {string} words
 * @param {number} size
 */
export function measure(words, size) {
  ruler.font = `bold ${size}px ${family}`;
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
export const rect = (x, y, width, height, style) => svg('rect', { x, y, width: Math.max(width, 0), height, rx: 3, class: style });

/**
 * Lays out a line of badges, each its words and its style, from x on.
 * @param {number} x
 * @param {number} y
 * @param {string[][]} all
 */
export function badges(x, y, all) {
  const shapes = all.map(([words, style]) => {
    const width = measure(words, 12) + 10, left = x;
    x += width + 5;
    return svg('g', { class: `badge ${style}` }, rect(left, y, width, 17), text(left + width / 2, y + 13, '', words));
  });
  return { shapes, end: x };
}

/**
 * Makes a shape a button. The key lets it keep the keyboard's focus when the stage is drawn again.
 * @template {SVGElement} E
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
  shape.append(svg('title', {}, label));
  shape.addEventListener('click', pressed);
  shape.addEventListener('keydown', event => {
    if (event.key === 'Enter') {
      event.preventDefault();
      pressed();
    }
  });
  return shape;
}

/**
 * Squeezes text that is wider than its room.
 * @param {SVGTextElement} shape It must be in the page.
 * @param {number} room
 */
export function squeeze(shape, room) {
  if (shape.getComputedTextLength() > room) {
    shape.setAttribute('textLength', String(room));
    shape.setAttribute('lengthAdjust', 'spacingAndGlyphs');
  }
}
