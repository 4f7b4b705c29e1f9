// Draws one broker's row: what it is, what it believes, a place for its log, and what its leader knows of it.

import { html, setText } from './dom.js';
import { count, list, plural, span } from './format.js';
import { badge, pressable, word } from './shapes.js';
import { NONE, QUORUM } from './types.js';

/** @import {Broker, Cluster, Follower, Partition, Replica} from './types.js' */

/**
 * A lag timer, which the stage moves between frames.
 * @typedef {{leader: number, follower: number, limit: number, gauge: HTMLElement, words: HTMLElement}} Timer
 */

/**
 * @param {Broker} broker
 * @param {Cluster} cluster
 * @param {Partition | undefined} partition
 */
function labels({ id, status, active, disk }, cluster, partition) {
  /** @type {(string[] | false | undefined)[]} */
  const all = [status === 'down' && ['DOWN', 'red'], status === 'paused' && ['FROZEN', 'red'],
    status === 'running' && !active && ['counted as dead', 'amber'], !!disk && [disk, 'amber'], cluster.controller === id && ['controller', ''],
    cluster.links?.some(link => link.cut && link.node === id && link.peers?.includes(QUORUM)) && ['isolated', 'red']];
  if (partition?.assignment.includes(id)) {
    const inSync = partition.isr.includes(id);
    all.push(partition.leader === id ? ['LEADER', 'dark'] : status === 'running' && active && partition.leader !== NONE && ['follower', ''],
      inSync ? ['✓ in ISR', 'green'] : ['not in ISR', 'amber'], partition.elr?.includes(id) && ['ELR', 'green'],
      partition.adding?.includes(id) && ['adding', ''], partition.removing?.includes(id) && ['removing', '']);
  }
  return all.filter(label => !!label);
}

/**
 * Says where a broker's view differs from the controller's. Only a leader acts on the ISR, and followers are not always told of it.
 * @param {Partition} partition
 * @param {Replica} replica
 */
function belief(partition, { broker, believes }) {
  if (!believes) return '';
  const leader = believes.leader === broker ? 'it leads' : believes.leader === NONE ? 'no leader' : `${believes.leader} leads`;
  const sameISR = believes.isr.length === partition.isr.length && believes.isr.every(id => partition.isr.includes(id));
  const differences = [believes.leader !== partition.leader && leader, believes.epoch !== partition.epoch && `epoch ${believes.epoch}`,
    believes.leader === broker && !sameISR && `ISR ${list(believes.isr)}`].filter(Boolean);
  return differences.length ? `⚠ believes: ${differences.join(', ')}` : '';
}

/**
 * Returns how many records a leader counts a follower behind: by its last fetch, and not by what it has since been sent.
 * @param {Replica} leader
 * @param {Follower} known
 */
export const behind = (leader, known) => leader.leo - Math.max(known.leo, leader.start);

/**
 * @param {number} share
 * @param {string} style
 */
function gauge(share, style = '') {
  const bar = html('span', { class: `gauge ${style}` });
  bar.style.setProperty('--level', `${100 * share}%`);
  return bar;
}

/**
 * Returns what stands beside a log: a leader's purgatory, or what the leader knows of a follower.
 * @param {Partition} partition
 * @param {Replica} replica
 * @param {Timer[]} timers
 */
function side(partition, replica, timers) {
  if (replica.believes?.leader === replica.broker) {
    return [word('purgatory', 'soft'), replica.waiting ? badge(`${plural(replica.waiting, 'produce')} waiting`, 'amber') : word('no produce waits', 'soft')];
  }
  const leader = partition.replicas.find(r => r.broker === partition.leader);
  const known = leader?.followers?.find(f => f.broker === replica.broker);
  if (!leader || !known) return [];
  const lag = behind(leader, known);
  const first = known.leo < 0 ? word('has not fetched yet')
    : leader.maxMessages ? word(`${count(lag)} behind, ${lag > leader.maxMessages ? 'over' : 'limit'} ${count(leader.maxMessages)}`, lag > leader.maxMessages ? 'bad' : '')
      : word(`leader knows: LEO ${count(known.leo)}`);
  if (partition.adding?.includes(replica.broker)) {
    const share = Math.min(Math.max(replica.leo - leader.start, 0) / (leader.leo - leader.start || 1), 1);
    return [first, html('b', {}, `copied ${Math.floor(100 * share)}%`), gauge(share, 'copy')];
  }
  if (known.since < 0) return [first, known.leo >= 0 && word(lag ? 'never caught up' : 'caught up: no lag', 'soft')];
  const timer = { leader: leader.broker, follower: replica.broker, limit: leader.maxLag ?? 1, gauge: gauge(0), words: word('') };
  setTimer(timer, 0);
  timers.push(timer);
  return [first, timer.words, timer.gauge];
}

/**
 * @param {Timer} timer
 * @param {number} lag
 */
export function setTimer({ limit, gauge, words }, lag) {
  gauge.style.setProperty('--level', `${100 * Math.min(lag / limit, 1)}%`);
  gauge.classList.toggle('over', lag > limit);
  words.className = lag > limit ? 'bad' : '';
  setText(words, `lag ${lag < 1e8 ? '0 s' : span(lag)}, ${lag > limit ? 'over' : 'limit'} ${span(limit)}`);
}

/**
 * Draws a broker. One that ever holds the partition has a row, with an empty .log for the stage to fill.
 * @param {Broker} broker
 * @param {Cluster} cluster
 * @param {Partition | undefined} partition
 * @param {{holds: boolean, timers: Timer[], menu?: (shape: Element) => void}} context
 */
export function drawBroker(broker, cluster, partition, { holds, timers, menu }) {
  const replica = partition?.replicas.find(r => r.broker === broker.id), doubt = partition && replica && belief(partition, replica);
  const title = word(`Broker ${broker.id}${menu ? ' ▾' : ''}`, 'name');
  if (menu) pressable(title, `broker-${broker.id}`, `Broker ${broker.id}: break or mend it`, () => menu(title));
  const logged = holds && !partition?.outline;
  return html('div', { class: `box ${logged ? 'holder' : ''} ${partition?.leader === broker.id ? 'leads' : ''} ${broker.status}`, 'data-broker': broker.id },
    html('p', { class: 'line' }, title, broker.rack && word(`rack ${broker.rack}`, 'soft small'),
      ...labels(broker, cluster, partition).map(([words, style]) => badge(words, style)),
      holds && partition && !partition.assignment.includes(broker.id) && badge('not a replica'), doubt && badge(doubt, 'amber')),
    logged && html('div', { class: 'log' }), logged && html('div', { class: 'side' }, ...(partition && replica ? side(partition, replica, timers) : [])));
}
