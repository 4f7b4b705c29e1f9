// Draws the network, in the gutter on the left: the links in use, those that are broken, and the messages on them.

import { svg } from './dom.js';
import { badges, measure, rect, text } from './shapes.js';
import { CLIENTS, NONE, QUORUM } from './types.js';

/** @import {Cluster, Message, Partition} from './types.js' */
/** @typedef {{x: number, y: number}} Point */
/** Where each node that is drawn meets the network. @typedef {Map<number, Point>} Ports */

/**
 * Returns the three points of the curve between two nodes. It is the same in both directions.
 * @param {Ports} ports
 * @param {number} from
 * @param {number} to
 */
function curve(ports, from, to) {
  const a = ports.get(from), b = ports.get(to);
  if (!a || !b) return undefined;
  const bend = from >= 0 && to >= 0 ? { x: a.x - Math.min(45 + Math.abs(a.y - b.y) * 0.55, 1.5 * a.x), y: (a.y + b.y) / 2 }
    : { x: Math.min(a.x, b.x), y: from >= 0 ? a.y : b.y };
  return [a, bend, b];
}

/**
 * @param {Point[]} points
 * @param {number} t From 0 to 1.
 */
function along([a, bend, b], t) {
  /** @param {'x' | 'y'} k */
  const at = k => (1 - t) ** 2 * a[k] + 2 * t * (1 - t) * bend[k] + t ** 2 * b[k];
  return { x: at('x'), y: at('y') };
}

/**
 * @param {Ports} ports
 * @param {Cluster} cluster
 * @param {Partition | undefined} partition
 */
export function drawWires(ports, cluster, partition) {
  /** @type {Map<string, {ends: number[], fault?: {cut: boolean, text: string}}>} */
  const links = new Map();
  /** @type {(a: number, b: number, fault?: {cut: boolean, text: string}) => void} */
  const add = (a, b, fault) => {
    const ends = [Math.min(a, b), Math.max(a, b)];
    if (a !== b && !links.get(String(ends))?.fault?.cut) links.set(String(ends), { ends, fault });
  };
  if (partition && partition.leader !== NONE) add(CLIENTS, partition.leader);
  for (const { broker, believes } of partition?.replicas ?? []) {
    if (believes && believes.leader !== NONE) add(broker, believes.leader);
  }
  if (partition && partition.leader !== NONE) add(QUORUM, partition.leader);
  for (const fault of cluster.links ?? []) {
    for (const peer of fault.peers ?? ports.keys()) add(fault.node, peer, fault);
  }

  const wires = [], signs = [], crowded = [...links.values()].filter(link => link.fault).length > 2;
  for (const { ends, fault } of links.values()) {
    const points = curve(ports, ends[0], ends[1]);
    if (!points) continue;
    const [a, bend, b] = points, middle = along(points, ends[0] < 0 ? 0.4 : 0.5);
    wires.push(svg('path', { class: fault ? 'wire faulty' : 'wire', d: `M${a.x} ${a.y}Q${bend.x} ${bend.y} ${b.x} ${b.y}` }));
    if (fault) {
      const words = crowded ? fault.cut ? '✕' : '~' : `${fault.cut ? 'cut' : 'poor'}${ends[0] < 0 ? '' : ` ${ends.join('–')}`}`;
      signs.push(svg('g', {}, svg('title', {}, fault.text), ...badges(middle.x - measure(words, 12) / 2 - 5, middle.y - 8, [[words, fault.cut ? 'red' : 'amber']]).shapes));
    }
  }
  return [...wires, ...signs, ...[...ports.values()].map(({ x, y }) => svg('circle', { class: 'port', cx: x, cy: y, r: 4 }))];
}

/**
 * Returns how far along a message is. One that is held up waits part of the way, and does the rest at the usual speed.
 * @param {Message} message
 * @param {number} time
 * @param {number} latency
 */
function progress({ sent, arrives }, time, latency) {
  if (arrives - sent < 3 * latency) return (time - sent) / (arrives - sent);
  return 0.36 * Math.min((time - sent) / latency, 1) + 0.64 * Math.max(1 - (arrives - time) / latency, 0);
}

/**
 * @param {Ports} ports
 * @param {Message} message
 * @param {number} time
 * @param {number} latency
 */
export function drawMessage(ports, message, time, latency) {
  const points = curve(ports, message.from, message.to);
  if (!points) return [];
  const held = time - message.sent > 2 * latency && message.arrives - time > latency;
  const words = held ? `${message.text}: held` : `${points[0].y < points[2].y ? '↓' : '↑'} ${message.text}`;
  const { x, y } = along(points, progress(message, time, latency)), width = measure(words, 13) + 14;
  // A label keeps to the gutter, where it hides no log.
  const edge = Math.max(...[...ports.values()].map(port => port.x));
  const left = Math.max(Math.min(x - width / 2, edge + 6 - width), 0);
  return [svg('g', { class: `message ${held ? 'held' : message.kind}` }, rect(left, y - 11, width, 22), text(left + width / 2, y + 4.5, '', words))];
}
