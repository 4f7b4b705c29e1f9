// Finds a moment of one run in another. A moment goes by the scenario's lines, since positions change with any edit.

import { lastIndex } from './film.js';

/** @import {Show} from './types.js' */
/** @typedef {{line: number, share: number}} Moment The line that is running, and how much of its time on the screen has passed. */

/**
 * @param {Show} show
 * @param {number} position
 * @returns {Moment}
 */
export function momentAt({ openings }, position) {
  const at = Math.max(lastIndex(openings, opening => opening.position <= position), 0), own = openings[at], next = openings.at(at + 1);
  return { line: own.line, share: next ? (position - own.position) / (next.position - own.position) : 0 };
}

/**
 * @param {Show} show
 * @param {Moment} moment
 */
export function positionOf({ openings }, { line, share }) {
  const at = Math.min(lastIndex(openings, opening => opening.line < line) + 1, openings.length - 1), own = openings[at], next = openings.at(at + 1);
  return own.position + (next && own.line === line ? Math.round(share * (next.position - own.position)) : 0);
}

/**
 * Returns where a moment is once the text has been edited.
 * @param {Moment} moment
 * @param {string} before
 * @param {string} after
 * @returns {Moment}
 */
export function carried({ line, share }, before, after) {
  const [was, now] = [before, after].map(text => text.trimEnd().split('\n'));
  const differs = was.findIndex((text, n) => text !== now[n]);
  if (differs < 0 || line <= differs) return { line, share };
  // Further down, the same words count as the same line, and the nearest of them wins.
  const shifted = Math.max(line + now.length - was.length, differs + 1);
  const same = now.flatMap((text, n) => n >= differs && text === was[line - 1] ? n + 1 : []);
  return { line: same.sort((a, b) => Math.abs(a - shifted) - Math.abs(b - shifted)).at(0) ?? shifted, share };
}
