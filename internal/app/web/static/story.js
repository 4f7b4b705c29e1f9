// Tells what became of one record, and how a run ends.

import { html } from './dom.js';
import { clock, sideName } from './format.js';

/** @import {Adviser} from './advice.js' */
/** @import {Advice, Life, Show} from './types.js' */

/** @param {Life} life */
function heading({ marker, tombstone, key, value }) {
  if (marker) return `${marker === 'commit' ? 'A COMMIT' : 'An ABORT'} marker`;
  if (tombstone) return `The tombstone of ${key}`;
  return value ? `Record ${key ? `${key} = ` : ''}${value}` : 'A record';
}

/**
 * Returns an element that says that replays are being made, and then holds what they found.
 * @param {Promise<Advice | string>} asked
 * @param {(advice: Advice) => HTMLElement[]} tell
 */
function awaited(asked, tell) {
  const place = html('div', { 'aria-live': 'polite' }, html('p', { class: 'future' }, 'Replaying the run with other settings…'));
  asked.then(advice => place.replaceChildren(...typeof advice === 'string' ? [html('p', {}, advice)] : tell(advice)));
  return place;
}

/**
 * Returns a record's story. Each moment has its time in data-time.
 * @param {Show} show
 * @param {number} side
 * @param {Life | undefined} life
 * @param {Adviser} adviser
 */
export function story(show, side, life, adviser) {
  if (!life) return [html('p', {}, 'This file has the stories of the first records, and of the first that came to harm. isrsim ui tells that of any record.')];
  const { loss, skippedBy, moments = [] } = life;
  const fate = loss ? 'lost' : skippedBy && `skipped by ${skippedBy.join(', ')}`;
  const remedies = loss && awaited(adviser.of(show, side), ({ losses }) =>
    losses[loss - 1] ? adviser.list(show, side, losses[loss - 1]) : [html('p', {}, 'The run has too many losses to list. isrsim run --json has the remedies of each.')]);
  return [
    html('h2', {}, heading(life), fate && html('span', { class: 'fate' }, ` is ${fate} by the end`)),
    show.runs.length > 1 && html('p', { class: 'whose' }, sideName(show, side)),
    life.txn && html('p', {}, `It belongs to a transaction of producer ${life.txn}.`),
    remedies && html('h3', {}, 'What would have saved it'), remedies,
    remedies && html('h3', {}, 'What happened'),
    html('ol', {}, ...moments.map(({ time, text, harm }) =>
      html('li', { 'data-time': time, class: harm ? 'harm' : undefined }, html('time', {}, clock(time)), html('span', {}, text)))),
    html('h3', {}, 'At the end of the run'), html('p', {}, life.story || 'Retention has removed it.'),
  ].filter(part => part instanceof HTMLElement);
}

/** @param {string} report Each story's headline is followed by lines that are indented. */
const paragraphs = report => report.split('\n').filter(Boolean).map(line => html('p', { class: line.startsWith(' ') ? 'indented' : undefined }, line.trim()));

/**
 * Returns how one run ends: its failed checks, and its report with the remedies.
 * @param {Show} show
 * @param {number} side
 * @param {Adviser} adviser
 */
export function ending(show, side, adviser) {
  const { report, problems, damaged } = show.runs[side], told = html('div', { class: 'report' }, ...paragraphs(report));
  /** @param {Advice} advice */
  const offer = advice => {
    told.replaceChildren(...paragraphs(advice.report));
    const remedies = [...new Map(advice.losses.flatMap(loss => loss.remedies).map(remedy => [remedy.changes.join(' '), remedy])).values()];
    return remedies.length ? adviser.list(show, side, { finding: 'To see a remedy at work:', remedies }) : [];
  };
  return html('section', {},
    html('h2', {}, show.runs.length > 1 ? `How ${sideName(show, side)} ends` : 'How the run ends'),
    ...problems.map(({ line, text }) => html('p', { class: 'harm' }, line ? `Line ${line}: ${text}` : text)),
    told, damaged && awaited(adviser.of(show, side), offer));
}
