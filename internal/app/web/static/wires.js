// Draws the network, in the gutter on the left: the links in use, those that are broken, and the messages on them.

import { html, svg } from './dom.js';
import { badge, spread, word } from './shapes.js';
import { CLIENTS, NONE, QUORUM } from './types.js';

/** @import {Cluster, Message, Partition} from './types.js' */
/** @typedef {{x: number, y: number}} Point */
/** @typedef {Point & {element: HTMLElement}} Label */
/** Where each node that is drawn meets the network. @typedef {Map<number, Point>} Ports */

/**
 * Returns the three points of the curve between two nodes. It is the same in both directions.
 * @param {Ports} ports
 * @param {number} from
 * @param {number} to
 */
function curve(ports, from, to) {
  const a = ports.get(from), b = ports.get(to);
  if (!a || !b || a.y === b.y) return undefined;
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

  /** @type {Label[]} */
  const signs = [];
  const wires = [], crowded = [...links.values()].filter(link => link.fault).length > 2;
  for (const { ends, fault } of links.values()) {
    const points = curve(ports, ends[0], ends[1]);
    if (!points) continue;
    const [a, bend, b] = points;
    wires.push(svg('path', { class: fault ? 'wire faulty' : 'wire', d: `M${a.x} ${a.y}Q${bend.x} ${bend.y} ${b.x} ${b.y}` }));
    if (fault) {
      const element = badge(crowded ? fault.cut ? '✕' : '~' : `${fault.cut ? 'cut' : 'poor'}${ends[0] < 0 ? '' : ` ${ends.join('–')}`}`, fault.cut ? 'red' : 'amber');
      element.title = fault.text;
      signs.push({ element, ...along(points, ends[0] < 0 ? 0.4 : 0.5) });
    }
  }
  return { shapes: [...wires, ...[...ports.values()].map(({ x, y }) => svg('circle', { class: 'port', cx: x, cy: y, r: 3.5 }))], signs };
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
  return [{ element: word(words, `message ${held ? 'held' : message.kind}`), ...along(points, progress(message, time, latency)) }];
}

/**
 * Puts labels as near to their points as they can be without covering each other. They keep to the gutter,
 * where they hide no log. When it is full, the last become dots on their wires.
 * @param {HTMLElement} gutter
 * @param {Label[]} labels
 */
export function placeLabels(gutter, labels) {
  gutter.replaceChildren(...labels.map(label => label.element));
  if (!labels.length) return;
  const { clientWidth, clientHeight } = gutter;
  let taken = 0;
  const sized = labels.map(label => ({ ...label, width: label.element.offsetWidth, size: label.element.offsetHeight + 2 }))
    .map(label => ({ ...label, at: label.y - label.size / 2, fits: (taken += label.size) <= clientHeight }));
  const fitting = sized.filter(label => label.fits).sort((a, b) => a.y - b.y), tops = spread(fitting, clientHeight);
  fitting.forEach(({ element, x, width }, n) => {
    element.style.translate = `${Math.max(Math.min(x - width / 2, clientWidth - width), 0)}px ${tops[n]}px`;
  });
  for (const { element, x, y } of sized.filter(label => !label.fits)) {
    const dot = html('span', { class: 'dot' });
    dot.style.translate = `${x}px ${y}px`;
    element.replaceWith(dot);
  }
}
