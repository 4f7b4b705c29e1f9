// Draws one replica's log: a cell for each record while they fit, and otherwise a bar.

import { svg } from './dom.js';
import { count, shorten } from './format.js';
import { measure, pressable, rect, text } from './shapes.js';

/** @import {Life, Partition, Replica, Run} from './types.js' */

/**
 * Where the offsets lie. All the logs of a partition share one, so that they line up.
 * @typedef {{cells: boolean, from: number, unit: number, left: number, width: number, x: (offset: number) => number}} Scale
 */

/**
 * @typedef {{partition: Partition, scale: Scale, height: number, lives: Record<number, Life>,
 *   pick: (id: number) => void}} LogContext
 */

const WIDEST = 46, NARROWEST = 24, MOST_REMOVED = 5;

/** @param {Run[] | undefined} runs */
const total = runs => (runs ?? []).reduce((sum, run) => sum + run.count, 0);

/**
 * @param {Partition} partition
 * @param {number} longest The highest LEO of the whole run, to which a bar is drawn.
 * @param {number} left
 * @param {number} width
 * @returns {Scale}
 */
export function scaleOf({ replicas }, longest, left, width) {
  const holding = replicas.filter(r => r.leo > 0);
  const from = holding.length ? Math.min(...holding.map(r => r.start)) : 0;
  const slots = Math.max(1, ...replicas.map(r => r.leo - from + Math.min(total(r.removed), MOST_REMOVED + 1)));
  const cells = slots * NARROWEST <= width && (longest <= 200 || holding.length > 0);
  const unit = cells ? Math.min(WIDEST, width / slots) : width / Math.max(longest - from, slots, 1);
  return { cells, from, unit, left, width, x: offset => left + Math.max(offset - from, 0) * unit };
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
 * @param {Replica} replica
 * @param {{offset: number, epoch: number, id: number}} record
 * @param {number} x
 * @param {boolean} gone
 * @param {LogContext} context
 */
function cell(replica, { offset, epoch, id }, x, gone, { partition, scale, height, lives, pick }) {
  const width = scale.unit - 3, value = lives[id]?.value ?? '';
  const lost = partition.lostRecords?.some(run => run.first <= id && id < run.first + run.count);
  const leaders = idAt(partition.replicas.find(r => r.broker === partition.leader)?.runs, offset);
  const differs = !gone && leaders !== undefined && leaders !== id;
  const open = !gone && offset >= replica.hw;
  const done = !gone && replica.broker === partition.leader && partition.consumers?.[0].done?.some(([from, to]) => from <= offset && offset < to);
  const facts = [`Record ${value} at offset ${offset} on broker ${replica.broker}`, `epoch ${epoch}`,
    gone ? `cut off: ${replica.why}` : `${open ? 'not below' : 'below'} the HW`, lost && 'lost', differs && 'differs from the leader', done && 'processed'];
  const wide = width > 34;
  const shape = svg('g', { class: `cell ${colour(epoch)} ${gone ? 'gone' : ''} ${open ? 'open' : ''} ${lost ? 'lost' : ''}` },
    rect(x + 1.5, 0, width, height),
    gone && svg('path', { d: `M${x + 1.5} 0l${width} ${height}m0 ${-height}l${-width} ${height}` }),
    lost ? text(x + scale.unit / 2, 11, 'tiny bad middle', wide ? 'LOST' : '!') : text(x + 5, 11, 'tiny', offset < 1000 ? String(offset) : `…${offset % 100}`),
    !lost && wide && offset < 100 && text(x + width - 2, 11, 'tiny end', `e${epoch}`),
    done && text(x + width, height - 3, 'small bold end', '✓'),
    text(x + scale.unit / 2, height - 5, value ? 'name middle' : 'tiny middle',
      (differs ? '≠' : '') + (value ? shorten(value, wide && !differs ? 3 : 2) : wide ? '' : `e${epoch}`)));
  return pressable(shape, `${gone ? 'gone' : 'cell'}-${replica.broker}-${offset}`, facts.filter(Boolean).join(', '), () => pick(id));
}

/**
 * @param {Replica} replica
 * @param {LogContext} context
 */
function cells(replica, context) {
  const { scale, height } = context, end = scale.x(replica.leo);
  const removed = records(replica.removed, MOST_REMOVED), more = total(replica.removed) - removed.length;
  return [
    ...Array.from({ length: Math.floor(scale.width / scale.unit) }, (_, n) => rect(scale.left + n * scale.unit + 1.5, 0, scale.unit - 3, height, 'slot')),
    ...records(replica.runs, 200).map(record => cell(replica, record, scale.x(record.offset), false, context)),
    // What was cut off stays in view, pushed along by whatever takes its place.
    ...removed.map((record, n) => cell(replica, record, end + n * scale.unit, true, context)),
    more > 0 && text(end + removed.length * scale.unit + 3, height - 8, 'small bad', `+${count(more)}`),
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
    rect(scale.left, 0, scale.width, height, 'slot'),
    known > replica.start && svg('g', {}, rect(scale.x(replica.start), 0, (known - replica.start) * scale.unit, height, 'box strip'),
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
 * Draws a log with its top at y = 0, and its marks below it. The HW's flag points left and
 * the LEO's right, so they never meet. Each mark has its place in data-x, for the stage to slide it.
 * @param {Replica} replica
 * @param {LogContext} context
 */
export function drawLog(replica, context) {
  const { scale, height } = context, hw = `HW ${count(replica.hw)}`, width = measure(hw, 14) + 10;
  /** @type {(name: string, offset: number, ...shapes: SVGElement[]) => SVGElement} */
  const mark = (name, offset, ...shapes) => svg('g', { transform: `translate(${scale.x(offset)} 0)` },
    svg('g', { class: `mark ${name}`, 'data-slide': `${name}-${replica.broker}`, 'data-x': scale.x(offset) },
      svg('line', { y1: -3, y2: height + 22 }), ...shapes));
  const removed = total(replica.removed), leo = `LEO ${count(replica.leo)}`;
  return svg('g', {},
    ...(scale.cells ? cells(replica, context) : bar(replica, context)),
    replica.flushed > replica.start && svg('g', {}, svg('title', {}, `Flushed to disk below offset ${replica.flushed}`),
      rect(scale.x(replica.start), height + 1, scale.x(replica.flushed) - scale.x(replica.start), 4, 'flushed')),
    mark('leo', replica.leo, text(6, height + 19, '', leo,
      removed > 0 && svg('tspan', { class: 'small bad', dx: 8 }, `✕ ${count(removed)} cut off`))),
    mark('hw', replica.hw, rect(-width, height + 6, width + 2, 17), text(-4, height + 19, 'end', hw)));
}
