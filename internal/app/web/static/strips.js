// Draws the clients above the brokers, and the controller below them.

import { svg } from './dom.js';
import { count, list, plural, shorten } from './format.js';
import { records } from './log.js';
import { pressable, text } from './shapes.js';
import { NONE } from './types.js';

/** @import {Cluster, Consumer, Finding, Life, Partition} from './types.js' */

/**
 * @param {string} words
 * @param {string} style
 */
const word = (words, style = '') => svg('tspan', { class: style, dx: 12 }, words);

/** @param {Consumer} c */
function consumer(c) {
  /** @param {number} offset */
  const at = offset => offset < 0 ? '–' : count(offset);
  return text(8, 0, '', svg('tspan', { class: 'name' }, c.group === 'group' ? 'Consumer' : `Consumer ${shorten(c.group, 16)}`),
    !c.running && word('DOWN', 'bad'), word(`read up to ${at(c.read)}`), word(`processed up to ${at(c.processed)}`),
    word(`committed offset ${at(c.committed)}`), c.skipped > 0 && word(`SKIPPED ${count(c.skipped)}`, 'bad'),
    c.repeated > 0 && word(`repeated ${count(c.repeated)}`, 'warn'));
}

/**
 * Returns the lines of the clients' strip.
 * @param {Partition | undefined} p
 * @param {Record<number, Life>} lives
 * @param {(id: number) => void} pick
 */
export function clientLines(p, lives, pick) {
  const lost = records(p?.lostRecords, 5).map(({ id, offset }) => pressable(word(shorten(lives[id]?.value ?? `#${offset}`, 10), 'bad link'),
    `lost-${id}`, `Lost record at offset ${offset}`, () => pick(id)));
  return [
    text(8, 0, '', svg('tspan', { class: 'name' }, 'Producer'),
      p && word(`acknowledged ${count(p.acked)}`), !!p?.failed && word(`failed ${count(p.failed)}`, 'warn'),
      !!p?.duplicated && word(`duplicated ${count(p.duplicated)}`, 'warn'),
      !!p?.lost && word(`✕ LOST ${count(p.lost)}:`, 'name bad'), ...lost, !!p && p.lost > lost.length && word('…', 'bad')),
    ...(p?.consumers ?? []).map(consumer),
  ];
}

/**
 * Returns the lines of the controller's strip.
 * @param {Cluster} cluster
 * @param {Partition | undefined} p
 * @param {number} rows How many brokers are drawn.
 * @param {(finding: Finding) => void} explain
 */
export function controllerLines(cluster, p, rows, explain) {
  const { controller } = cluster, moving = !!(p?.adding || p?.removing);
  const lines = [text(8, 0, '', svg('tspan', { class: 'name' }, cluster.kraft ? 'Controller' : 'ZooKeeper'),
    cluster.store ? word(`${cluster.store}: nothing can change`, 'bad') : controller === NONE && word('no controller', 'warn'),
    ...(p ? [
      p.leader === NONE ? word('OFFLINE: no leader', 'bad') : word(`leader ${p.leader}`, 'bold'), word(`epoch ${p.epoch}`),
      word(`ISR ${list(p.isr)}`, 'bold'), p.elr && word(`ELR ${list(p.elr)}`, 'bold'),
      p.minISR > 0 && (p.isr.length < p.minISR ? word(`below min ISR ${p.minISR}`, 'warn') : word(`min ISR ${p.minISR}`, 'soft')),
      moving && word(`moving: adding ${list(p.adding ?? [])}, removing ${list(p.removing ?? [])}`, 'bold'),
      p.diverged > 0 && word(`≠ logs DIVERGE at ${plural(p.diverged, 'offset')}`, 'bad'),
    ] : []))];
  for (const finding of p?.findings?.slice(0, 1) ?? []) {
    lines.push(text(8, 0, '', svg('tspan', { class: 'bold' }, 'Doctor'),
      pressable(word(finding.cause, 'warn link'), 'doctor', `The doctor's finding: ${finding.cause}`, () => explain(finding)),
      word(shorten(finding.evidence, 105), 'small')));
  }
  if (cluster.brokerCount > rows || cluster.partitionCount > 1) {
    lines.push(text(8, 0, 'small', svg('tspan', { class: 'bold' }, 'Whole cluster'),
      word(`${plural(cluster.brokerCount, 'broker')}${cluster.brokerCount > rows ? ` (${rows} drawn)` : ''}`),
      word(`${count(cluster.down)} down`, cluster.down ? 'warn' : ''), word(plural(cluster.partitionCount, 'partition')),
      word(`${count(cluster.underReplicated)} under-replicated`, cluster.underReplicated ? 'warn' : ''),
      word(`${count(cluster.offline)} offline`, cluster.offline ? 'bad' : '')));
  }
  return lines;
}
