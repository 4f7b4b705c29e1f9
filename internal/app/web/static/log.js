// Draws one replica's log: a cell for each record while they fit, and otherwise a bar.

import { svg } from './dom.js';
import { count } from './format.js';
import { measure, pressable, rect, spread, text } from './shapes.js';

/** @import {Life, Partition, Replica, Run} from './types.js' */

/**
 * Where the offsets lie. All the logs of a partition share one, so that they line up.
 * @typedef {{cells: boolean, from: number, unit: number, width: number, x: (offset: number) => number}} Scale
 */

/**
 * @typedef {{partition: Partition, scale: Scale, height: number, tagged: boolean, lives: Record<number, Life>,
 *   pick: (id: number) => void}} LogContext
 */

/** The height of the flags under a log. */
export const FLAGS = 21;
const WIDEST = 50, WIDEST_TAGGED = 64, NARROWEST = 21, MOST_REMOVED = 5;

/** @param {Run[] | undefined} runs */
const total = runs => (runs ?? []).reduce((sum, run) => sum + run.count, 0);

/**
 * @param {Partition} partition
 * @param {number} longest The highest LEO of the whole run, to which a bar is drawn.
 * @param {number} width
 * @param {boolean} tagged Whether cells have a key or a transaction to show.
 * @returns {Scale}
 */
export function scaleOf({ replicas }, longest, width, tagged) {
  const holding = replicas.filter(r => r.leo > 0);
  const from = holding.length ? Math.min(...holding.map(r => r.start)) : 0;
  const slots = Math.max(1, ...replicas.map(r => r.leo - from + Math.min(total(r.removed), MOST_REMOVED + 1)));
  const cells = slots * NARROWEST <= width && (longest <= 200 || holding.length > 0);
  const unit = cells ? Math.min(tagged ? WIDEST_TAGGED : WIDEST, width / slots) : width / Math.max(longest - from, slots, 1);
  return { cells, from, unit, width, x: offset => Math.max(offset - from, 0) * unit };
}

/**
 * @param {Run[] | undefined} runs
 * @param {number} offset
 */
function idAt(runs, offset) {
  const run = runs?.find(r => r.offset <= offset && offset < r.offset + r.count);
  return run && run.first + offset - run.offset;
}

/**
 * Lists the first records of some runs.
 * @param {Run[] | undefined} runs
 * @param {number} most
 */
export function records(runs, most) {
  return (runs ?? []).flatMap(({ offset, count, epoch, first }) =>
    Array.from({ length: Math.min(count, most) }, (_, n) => ({ offset: offset + n, epoch, id: first + n }))).slice(0, most);
}

/** @param {number} epoch */
const colour = epoch => `epoch-${Math.max(epoch, 0) % 6}`;

/**
 * @param {Run[] | undefined} runs
 * @param {number} id
 */
const has = (runs, id) => runs?.some(run => run.first <= id && id < run.first + run.count);

/**
 * Returns as much of some words as fits.
 * @param {string} words
 * @param {number} room
 * @param {boolean} bold
 */
function clip(words, room, bold) {
  const letters = [...words.slice(0, 24)];
  if (measure(words, 11.5, bold) <= room) return words;
  while (letters.length > 1 && measure(`${letters.join('')}…`, 11.5, bold) > room) letters.pop();
  return measure(`${letters.join('')}…`, 11.5, bold) <= room ? `${letters.join('')}…` : letters[0];
}

/**
 * Writes an offset in a cell's corner, or its last digits.
 * @param {number} offset
 * @param {number} room
 */
const corner = (offset, room) => [String(offset), `…${String(offset).slice(-2)}`].find(words => measure(words, 11.5, false) <= room) ?? String(offset).slice(-2);

/**
 * @param {Replica} replica
 * @param {{offset: number, epoch: number, id: number}} record
 * @param {number} x
 * @param {boolean} gone
 * @param {LogContext} context
 */
function cell(replica, { offset, epoch, id }, x, gone, { partition, scale, height, tagged, lives, pick }) {
  const width = scale.unit - 3, middle = x + scale.unit / 2, { value = '', key, tombstone, marker } = lives[id] ?? {};
  const lost = has(partition.lostRecords, id), txn = !marker && partition.txns?.find(t => has(t.records, id))?.state;
  const leaders = idAt(partition.replicas.find(r => r.broker === partition.leader)?.runs, offset);
  const differs = !gone && leaders !== undefined && leaders !== id;
  const open = !gone && offset >= replica.hw;
  const done = !gone && !marker && replica.broker === partition.leader && !(txn === 'aborted' && partition.consumers?.[0].readCommitted) &&
    partition.consumers?.[0].done?.some(([from, to]) => from <= offset && offset < to);
  const facts = [`${marker ? 'Marker' : tombstone ? 'Tombstone' : 'Record'} ${value} at offset ${offset} on broker ${replica.broker}`, key && `key ${key}`, `epoch ${epoch}`,
    gone ? `cut off: ${replica.why}` : `${open ? 'not below' : 'below'} the HW`, txn && `its transaction is ${txn}`, lost && 'lost', differs && 'differs from the leader', done && 'processed'];

  const number = corner(offset, width - 3), tag = `e${epoch}`, tagFits = measure(number + tag, 11.5, false) + 10 < width;
  // A marker's name takes two lines where one is too short.
  const name = marker?.toUpperCase() ?? '', head = measure(name, 11.5) < width ? '' : name.slice(0, -3);
  const body = `${differs ? '≠' : ''}${tombstone ? '∅' : name.slice(head.length) || value || (tagFits ? '' : tag)}${done ? '✓' : ''}`;
  const large = !marker && height >= (tagged ? 46 : 32) && measure(body, 15) <= width - 3;
  const note = head || key || (txn === 'open' ? 'open' : txn !== 'aborted' ? '' : measure('aborted', 11.5, false) < width - 1 ? 'aborted' : 'abort');
  const shape = svg('g', { class: `cell ${colour(epoch)} ${gone ? 'gone' : ''} ${open ? 'open' : ''} ${lost ? 'lost' : ''} ${marker ? 'marker' : ''} txn-${txn || 'none'}` },
    rect(x + 1.5, 0, width, height),
    gone && svg('path', { d: `M${x + 1.5} 0l${width} ${height}m0 ${-height}l${-width} ${height}` }),
    lost ? text(middle, 12, 'tiny bad middle', measure('LOST', 11.5) < width ? 'LOST' : '!') : text(tagFits ? x + 5 : middle, 12, tagFits ? 'tiny' : 'tiny middle', number),
    !lost && tagFits && text(x + width - 2, 12, 'tiny end', tag),
    note && text(middle, height / 2 + 3.5, `tiny middle note ${head && 'bold'}`, clip(note, width - 1, !!head)),
    text(middle, height - 5, `${large ? 'value' : 'tiny bold'} middle body`, large ? body : clip(body, width - 1, true)));
  return pressable(shape, `${gone ? 'gone' : 'cell'}-${replica.broker}-${offset}`, facts.filter(Boolean).join(', '), () => pick(id));
}

/**
 * Draws the offsets at which the cleaner has left no record.
 * @param {Replica} replica
 * @param {LogContext} context
 */
function holes({ start, leo, runs, earlier }, { partition, scale, height }) {
  const from = earlier ? runs?.[0].offset ?? leo : start;
  return Array.from({ length: partition.compacted ? leo - from : 0 }, (_, n) => from + n).filter(offset => idAt(runs, offset) === undefined).map(offset => {
    const x = scale.x(offset), width = scale.unit - 3;
    return svg('g', { class: 'hole' }, svg('title', {}, `Offset ${offset}: compacted away`), rect(x + 1.5, 0, width, height),
      svg('path', { d: `M${x + 5} ${height - 4}l${width - 7} ${20 - height}` }), text(x + scale.unit / 2, 12, 'tiny soft middle', corner(offset, width - 3)));
  });
}

/**
 * @param {Replica} replica
 * @param {LogContext} context
 */
function cells(replica, context) {
  const { scale, height } = context, end = scale.x(replica.leo);
  const removed = records(replica.removed, MOST_REMOVED), more = total(replica.removed) - removed.length;
  return [
    ...Array.from({ length: Math.floor(scale.width / scale.unit) }, (_, n) => rect(n * scale.unit + 1.5, 0, scale.unit - 3, height, 'slot')),
    ...holes(replica, context),
    ...records(replica.runs, 200).map(record => cell(replica, record, scale.x(record.offset), false, context)),
    // What was cut off stays in view, pushed along by whatever takes its place.
    ...removed.map((record, n) => cell(replica, record, end + n * scale.unit, true, context)),
    more > 0 && text(end + removed.length * scale.unit + 3, height - 8, 'tiny bad', clip(`+${count(more)}`, scale.width - end - removed.length * scale.unit, true)),
  ];
}

/**
 * @param {Replica} replica
 * @param {Run} run
 * @param {string} style
 * @param {LogContext} context
 */
function stretch(replica, run, style, { scale, height, pick }) {
  const x = scale.x(run.offset), width = Math.max(run.count * scale.unit, 3), gone = style === 'gone';
  const lost = style.includes('lost'), words = gone ? `✕ ${count(run.count)}` : lost ? `LOST ${count(run.count)}` : `e${run.epoch}`;
  const shape = svg('g', { class: `cell ${colour(run.epoch)} ${style}` }, rect(x, 0, width, height),
    width > measure(words, 12.5) + 6 && text(x + 4, height / 2 + 4, gone || lost ? 'small bad' : 'small', words));
  const label = `Offsets ${run.offset} to ${run.offset + run.count - 1} on broker ${replica.broker}, epoch ${run.epoch}${gone ? `, cut off: ${replica.why}` : lost ? ', lost' : ''}`;
  return pressable(shape, `run-${replica.broker}-${run.offset}-${style}`, label, event => {
    const box = shape.getBoundingClientRect(), share = event ? (event.clientX - box.left) / box.width : 0;
    pick(run.first + Math.min(Math.max(Math.floor(share * run.count), 0), run.count - 1));
  });
}

/**
 * @param {Replica} replica
 * @param {LogContext} context
 */
function bar(replica, context) {
  const { scale, height } = context, known = (replica.earlier && replica.runs?.[0]?.offset) || replica.start;
  /** @type {(run: Run, from: number, to: number, style: string) => false | SVGElement} */
  const part = (run, from, to, style) => {
    const offset = Math.max(run.offset, from), n = Math.min(run.offset + run.count, to) - offset;
    return n > 0 && stretch(replica, { ...run, offset, count: n, first: run.first + offset - run.offset }, style, context);
  };
  return [
    rect(0, 0, scale.width, height, 'slot'),
    known > replica.start && svg('g', {}, rect(scale.x(replica.start), 0, (known - replica.start) * scale.unit, height, 'earlier'),
      svg('title', {}, `${count(known - replica.start)} earlier offsets`)),
    ...(replica.runs ?? []).flatMap(run => [part(run, 0, replica.hw, ''), part(run, replica.hw, Infinity, 'open')]),
    ...(replica.runs ?? []).flatMap(run => (context.partition.lostRecords ?? []).map(lost => {
      const from = run.offset + lost.first - run.first;
      return part(run, from, from + lost.count, 'lost');
    })),
    ...(replica.removed ?? []).map(run => part(run, replica.leo, Infinity, 'gone')),
  ];
}

/**
 * Draws the marks of a log, each a line and a flag. The LEO's flag points right and the others' left,
 * and they give way where there is no room. Each mark has its place in data-x, for the stage to slide it.
 * @param {Replica} replica
 * @param {LogContext} context
 */
function marks(replica, { scale, height }) {
  const removed = total(replica.removed);
  /** @type {(name: string, offset: number) => {name: string, words: string, x: number, at: number, size: number}} */
  const flag = (name, offset) => {
    const words = `${name.toUpperCase()} ${count(offset)}`, size = measure(words, 12.5) + 11, x = scale.x(offset);
    return { name, words, x, size, at: name === 'leo' ? x : x - size + 2 };
  };
  const leo = flag('leo', replica.leo), flags = [...(replica.lso === undefined ? [] : [flag('lso', replica.lso)]), flag('hw', replica.hw), leo]
    .sort((a, b) => a.x - b.x); // a broker that is down may have lost its log and kept its HW
  const spare = scale.width - flags.reduce((sum, { size }) => sum + size, 0);
  const cut = removed > 0 && [`✕ ${count(removed)} cut off`, `✕ ${count(removed)}`].find(words => measure(words, 12.5) + 6 <= spare);
  if (cut) leo.size += measure(cut, 12.5) + 6;
  const starts = spread(flags, scale.width);
  return flags.map(({ name, words, x, size }, n) => svg('g', { transform: `translate(${x} 0)` },
    svg('g', { class: `mark ${name}`, 'data-slide': `${name}-${replica.broker}`, 'data-x': x },
      svg('line', { y1: -2, y2: height + (Math.abs(starts[n] - flags[n].at) < 3 ? FLAGS - 1 : 5) }),
      name !== 'leo' && rect(starts[n] - x, height + 4, size - 1, FLAGS - 4),
      text(starts[n] - x + 5, height + 17, '', words, name === 'leo' && cut && svg('tspan', { class: 'bad', dx: 6 }, cut))))).reverse();
}

/**
 * Draws a log with its top left at 0, 0, and its marks below it.
 * @param {Replica} replica
 * @param {LogContext} context
 */
export function drawLog(replica, context) {
  const { scale, height } = context;
  return svg('g', {},
    ...(scale.cells ? cells(replica, context) : bar(replica, context)),
    replica.flushed > replica.start && svg('g', {}, svg('title', {}, `Flushed to disk below offset ${replica.flushed}`),
      rect(scale.x(replica.start), height + 1, scale.x(replica.flushed) - scale.x(replica.start), 3, 'flushed')),
    ...marks(replica, context));
}
