// Spells times and numbers. Times are nanoseconds.

/** @import {Show} from './types.js' */

/**
 * A time on the cluster's clock, fine enough to tell the hops of a produce apart.
 * @param {number} time
 */
export function clock(time) {
  const seconds = Math.floor(time / 1e5) / 1e4;
  if (seconds < 100) return `${seconds.toFixed(4)} s`;
  /** @param {number} n */
  const two = n => String(Math.floor(n)).padStart(2, '0');
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${two(seconds % 60)}.${Math.floor(seconds * 10) % 10}s`;
  return `${Math.floor(seconds / 3600)}h ${two(seconds / 60 % 60)}m ${two(seconds % 60)}s`;
}

/** @param {number} time */
export function span(time) {
  /** @type {[number, number, string][]} */
  const units = [[7200e9, 3600e9, 'h'], [120e9, 60e9, 'min'], [1e9, 1e9, 's']];
  const [, size, unit] = units.find(([from]) => time >= from) ?? [0, 1e6, 'ms'];
  return `${Number((time / size).toFixed(time < 100 * size ? 1 : 0))} ${unit}`;
}

/** @param {number} n */
export const count = n => n.toLocaleString('en-US');

/**
 * @param {number} n
 * @param {string} noun
 */
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? '' : 's'}`;

/** @param {number[]} ids */
export const list = ids => ids.length > 8 ? `${ids.slice(0, 6).join(',')}… (${ids.length})` : ids.join(',') || 'none';

/**
 * @param {string} text
 * @param {number} most
 */
export function shorten(text, most) {
  const letters = [...text.slice(0, 2 * most + 2)];
  return letters.length > most ? `${letters.slice(0, Math.max(most - 1, 1)).join('')}…` : text;
}

/**
 * Names one of two runs by its letter and by what sets it apart.
 * @param {Show} show
 * @param {number} side
 */
export const sideName = (show, side) => `${'AB'[side]} · ${show.sides?.[side].label ?? `Kafka ${show.runs[side].kafka}`}`;
