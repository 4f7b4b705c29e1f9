// Draws one broker's row: what it is, what it believes, its log, and what its leader knows of it.

import { svg } from './dom.js';
import { count, list, plural, span } from './format.js';
import { drawLog } from './log.js';
import { badges, measure, pressable, rect, text } from './shapes.js';
import { NONE, QUORUM } from './types.js';

/** @import {Broker, Cluster, Partition, Replica} from './types.js' */
/** @import {LogContext} from './log.js' */

/**
 * A lag timer, which the stage moves between frames.
 * @typedef {{leader: number, follower: number, limit: number, level: SVGRectElement, words: SVGTextElement}} Timer
 */

/** The width of the column on the right of a row. */
export const SIDE = 150;
const GAUGE = SIDE - 10;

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
  } else if (partition) {
    all.push(['not a replica', '']);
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
 * Draws the column on the right, from x and y: a leader's purgatory, or what the leader knows of a follower.
 * @param {Partition} partition
 * @param {Replica} replica
 * @param {number} x
 * @param {number} y
 * @param {Timer[]} timers
 */
function side(partition, replica, x, y, timers) {
  if (replica.believes?.leader === replica.broker) {
    const waiting = replica.waiting ?? 0;
    return [text(x, y + 10, 'small soft', 'purgatory'),
      ...(waiting ? badges(x, y + 16, [[`${plural(waiting, 'produce')} waiting`, 'amber']]).shapes : [text(x, y + 28, 'small soft', 'no produce waits')])];
  }
  const leader = partition.replicas.find(r => r.broker === partition.leader);
  const known = leader?.followers?.find(f => f.broker === replica.broker);
  if (!leader || !known) return [];
  const behind = leader.leo - known.leo;
  const knowledge = known.leo < 0 ? 'has not fetched yet'
    : leader.maxMessages ? `${count(behind)} behind, limit ${count(leader.maxMessages)}` : `leader knows: LEO ${count(known.leo)}`;
  const first = text(x, y + 10, known.leo >= 0 && behind > (leader.maxMessages ?? Infinity) ? 'small bad' : 'small', knowledge);
  first.dataset.room = String(GAUGE + 4);
  if (partition.adding?.includes(replica.broker)) {
    const share = Math.min(Math.max(replica.leo - leader.start, 0) / (leader.leo - leader.start || 1), 1);
    return [first, text(x, y + 26, 'small bold', `copied ${Math.floor(100 * share)}%`),
      rect(x, y + 31, GAUGE, 8, 'gauge'), rect(x, y + 31, GAUGE * share, 8, 'level copy')];
  }
  if (known.since < 0) return [first, known.leo >= 0 && text(x, y + 26, 'small soft', behind ? 'never caught up' : 'caught up: no lag')];
  const timer = { leader: leader.broker, follower: replica.broker, limit: leader.maxLag ?? 1, level: rect(x, y + 31, 0, 8), words: text(x, y + 26, 'small') };
  timers.push(timer);
  return [first, timer.words, rect(x, y + 31, GAUGE, 8, 'gauge'), timer.level];
}

/**
 * @param {Timer} timer
 * @param {number} lag
 */
export function setTimer({ limit, level, words }, lag) {
  level.setAttribute('width', String(GAUGE * Math.min(lag / limit, 1)));
  level.setAttribute('class', lag > limit ? 'level over' : 'level');
  words.setAttribute('class', lag > limit ? 'small bad' : 'small');
  words.textContent = `lag ${lag < 1e8 ? '0 s' : span(lag)}, ${lag > limit ? 'over' : 'limit'} ${span(limit)}`;
}

/**
 * Draws a row with its top at y = 0.
 * @param {Broker} broker
 * @param {Cluster} cluster
 * @param {{x: number, width: number, height: number, log?: LogContext, timers: Timer[], menu?: (shape: Element) => void}} place
 */
export function drawBroker(broker, cluster, { x, width, height, log, timers, menu }) {
  const partition = log?.partition, replica = partition?.replicas.find(r => r.broker === broker.id);
  const name = `Broker ${broker.id}${menu ? ' ▾' : ''}`, all = labels(broker, cluster, partition);
  const doubt = partition && replica && belief(partition, replica);
  if (doubt) all.push([doubt, 'amber']);
  const left = x + 16 + measure(name, 16), line = badges(0, 4, all), squeeze = Math.min(1, (x + width - left) / line.end);
  const title = svg('g', {}, text(x + 8, 18, 'name', name));
  if (menu) pressable(title, `broker-${broker.id}`, `Broker ${broker.id}: break or mend it`, () => menu(title));
  const top = 25 + Math.max(height - 25 - 25 - (log?.height ?? 0), 0) / 2;
  return svg('g', { 'data-broker': broker.id },
    rect(x, 0, width, height, `box ${partition?.leader === broker.id ? 'leads' : ''} ${broker.status}`),
    title, svg('g', { transform: `translate(${left} 0) scale(${squeeze} 1)` }, ...line.shapes),
    log && replica && svg('g', { transform: `translate(0 ${top})` },
      drawLog(replica, log), ...side(log.partition, replica, x + width - SIDE, -2, timers)));
}
