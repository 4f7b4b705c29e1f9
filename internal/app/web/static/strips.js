// Draws the clients above the brokers, and the controller below them.

import { html } from './dom.js';
import { count, list, plural, shorten } from './format.js';
import { records } from './log.js';
import { badge, pressable, word } from './shapes.js';
import { NONE } from './types.js';

/** @import {Child} from './dom.js' */
/** @import {Cluster, Consumer, Finding, Group, Life, Partition} from './types.js' */

const MOST_GROUPS = 3, MOST_OFFSETS = 4;

/**
 * @param {string} name
 * @param {Child[]} parts
 */
const line = (name, ...parts) => html('p', { class: 'line' }, word(name, 'name'), ...parts);

/**
 * @param {string} label
 * @param {string} value
 */
const fact = (label, value) => html('span', { class: 'fact' }, label, html('b', {}, value));

/** @param {number} offset */
const place = offset => offset < 0 ? '–' : count(offset);

/** @param {Consumer} c */
function consumer(c) {
  return line(c.group === 'group' ? 'Consumer' : `Consumer ${shorten(c.group, 16)}`,
    c.readCommitted && badge('read_committed'), !c.running && badge('DOWN', 'red'),
    fact('read up to', place(c.read)), fact('processed up to', place(c.processed)), fact('committed offset', place(c.committed)),
    c.skipped > 0 && badge(`SKIPPED ${count(c.skipped)}`, 'red'), c.repeated > 0 && badge(`repeated ${count(c.repeated)}`, 'amber'));
}

/**
 * Lists partitions, and names a topic once: jobs-0,1,2.
 * @param {string[]} partitions
 */
function byTopic(partitions) {
  /** @param {string | undefined} name */
  const topic = name => name?.replace(/\d+$/, '');
  return partitions.map((name, n) => topic(name) === topic(partitions[n - 1]) ? `,${name.slice(topic(name)?.length)}` : ` ${name}`).join('').trim();
}

/**
 * @param {Group} g
 * @param {string} drawn The partition, whose offset its consumer's line may have already.
 */
function group({ name, coordinator, state, generation, members = [], memberCount, offsets = {} }, drawn) {
  const others = Object.entries(offsets).filter(([partition]) => partition !== drawn);
  return line(name === 'group' ? 'Group' : `Group ${shorten(name, 16)}`,
    coordinator === NONE ? state === 'unavailable' ? badge('no coordinator', 'red') : word('in ZooKeeper', 'soft') : fact('coordinator', String(coordinator)),
    badge(state, state === 'Stable' ? 'green' : state === 'Empty' ? '' : 'amber'), generation > 0 && fact('generation', String(generation)),
    ...members.map(({ name, running, partitions, partitionCount }) => html('span', { class: `member ${running ? '' : 'out'}` },
      html('b', {}, `${shorten(name, 16)}${running ? '' : ' DOWN'}`),
      `${byTopic(partitions) || 'nothing'}${partitionCount > partitions.length ? ` +${count(partitionCount - partitions.length)}` : ''}`)),
    memberCount > members.length && word(`and ${plural(memberCount - members.length, 'member')}`, 'soft'),
    ...(others.length > MOST_OFFSETS ? [] : others).map(([partition, offset]) => fact(`${partition} committed`, place(offset))));
}

/**
 * Returns the clients' strip.
 * @param {Cluster} cluster
 * @param {string} name
 * @param {Partition | undefined} p
 * @param {Record<number, Life>} lives
 * @param {(id: number) => void} pick
 */
export function drawClients(cluster, name, p, lives, pick) {
  const lost = records(p?.lostRecords, 5).map(({ id, offset }) => pressable(word(shorten(lives[id]?.value ?? `#${offset}`, 10), 'bad link'),
    `lost-${id}`, `Lost record at offset ${offset}`, () => pick(id)));
  const consumers = p?.consumers ?? [], groups = cluster.groups ?? [];
  /** @param {Group} g */
  const reads = g => consumers.some(c => c.group === g.name);
  // A group whose one member has only this partition is told by its consumer's line.
  /** @param {Group} g */
  const plain = g => reads(g) && g.memberCount <= 1 && ['Stable', 'Empty'].includes(g.state) && consumers.length > 1;
  const shown = groups.filter(g => !plain(g)).sort((a, b) => Number(reads(b)) - Number(reads(a)));
  return html('div', { class: 'box strip' },
    line('Producer', p && !p.outline && fact('acknowledged', count(p.acked)), !!p?.failed && badge(`failed ${count(p.failed)}`, 'amber'),
      !!p?.duplicated && badge(`duplicated ${count(p.duplicated)}`, 'amber'),
      !!p?.lost && html('span', { class: 'loss' }, word(`✕ LOST ${count(p.lost)}${lost.length ? ':' : ''}`), ...lost, lost.length > 0 && p.lost > lost.length && word('…'))),
    ...consumers.map(consumer), ...shown.slice(0, MOST_GROUPS).map(g => group(g, reads(g) ? name : '')),
    shown.length > MOST_GROUPS && html('p', { class: 'line soft' }, 'The map has more groups.'));
}

/**
 * Returns the controller's strip.
 * @param {Cluster} cluster
 * @param {Partition | undefined} p
 * @param {(finding: Finding) => void} explain
 */
export function drawController(cluster, p, explain) {
  const findings = p?.findings ?? [];
  return html('div', { class: 'box strip' },
    line(cluster.kraft ? 'Controller' : 'ZooKeeper',
      cluster.store ? badge(`${cluster.store}: nothing can change`, 'red') : cluster.controller === NONE && badge('no controller', 'amber'),
      ...(p ? [
        p.leader === NONE ? badge('OFFLINE: no leader', 'red') : fact('leader', String(p.leader)), !p.outline && fact('epoch', String(p.epoch)),
        fact('ISR', list(p.isr)), p.elr && fact('ELR', list(p.elr)),
        p.minISR > 0 && (p.isr.length < p.minISR ? badge(`below min ISR ${p.minISR}`, 'amber') : fact('min ISR', String(p.minISR))),
        (p.adding || p.removing) && badge(`moving: adding ${list(p.adding ?? [])}, removing ${list(p.removing ?? [])}`, 'blue'),
        p.diverged > 0 && badge(`≠ logs DIVERGE at ${plural(p.diverged, 'offset')}`, 'red'),
      ] : [])),
    findings.length > 0 && line('Doctor',
      ...findings.map((finding, n) => pressable(word(finding.cause, 'warn link'), `doctor${n || ''}`, `The doctor's finding: ${finding.cause}`, () => explain(finding))),
      word(shorten(findings[0].evidence, 105), 'small soft')),
    p?.outline && html('p', { class: 'line small soft unrecorded' }, 'This file has the logs of only a few partitions. Open the scenario in isrsim ui to see those of any.'));
}
