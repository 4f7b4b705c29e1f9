// Finds what a recording holds at a position on the screen.

/** @import {Cluster, Frame, Message, Partition, Recording} from './types.js' */
/** @typedef {{cluster: Cluster, partitions: Record<string, Partition | null>}} State */

/**
 * Returns the index of the last item that passes, or -1. Those that pass must come first.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => boolean} passes
 */
export function lastIndex(items, passes) {
  let low = 0, high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** A recording, with each frame's changes added up to a whole state. */
export class Film {
  /** @param {Recording} recording */
  constructor(recording) {
    this.recording = recording;
    this.frames = recording.frames;
    this.end = this.frames[this.frames.length - 1].time;
    let state = { cluster: /** @type {Cluster} */ (this.frames[0].cluster), partitions: {} };
    /** @type {State[]} */
    this.states = this.frames.map(frame => {
      if (frame.cluster || frame.partitions) {
        state = { cluster: frame.cluster ?? state.cluster, partitions: { ...state.partitions, ...frame.partitions } };
      }
      return state;
    });
  }

  /**
   * Returns the frame at a position, the time there, and how many times faster than life the clock runs.
   * @param {number} position
   */
  at(position) {
    const index = Math.max(lastIndex(this.frames, frame => frame.position <= position), 0);
    const frame = this.frames[index], next = this.frames.at(index + 1);
    const from = frame.position + frame.hold;
    if (!next || position <= from) return { index, time: frame.time, rate: 0 };
    const perMillisecond = (next.time - frame.time) / (next.position - from);
    return { index, time: frame.time + Math.floor((position - from) * perMillisecond), rate: perMillisecond / 1e6 };
  }

  /**
   * Returns the moment at a position as a place in the scenario.
   * @param {number} position
   */
  place(position) {
    const { index, time } = this.at(position), frame = this.frames[index];
    const opening = this.frames[lastIndex(this.frames, other => other.line < frame.line) + 1];
    return { line: frame.line, began: !frame.opens || time > frame.time, elapsed: time - opening.time };
  }

  /**
   * @param {number} time
   * @returns {Message[]}
   */
  flying(time) {
    const { messages } = this.recording;
    return messages.slice(lastIndex(messages, m => m.arrives <= time) + 1).filter(m => m.sent < time).slice(0, 24);
  }

  /**
   * Returns a follower's lag timer. Fetches that bring nothing get no frame,
   * so a timer that has been reset by the next frame is taken to stand still.
   * @param {number} index
   * @param {number} time
   * @param {{partition: string, leader: number, follower: number}} whose
   */
  lag(index, time, { partition, leader, follower }) {
    /** @param {number} at */
    const since = at => this.states[at]?.partitions[partition]?.replicas.find(r => r.broker === leader)
      ?.followers?.find(f => f.broker === follower)?.since ?? -1;
    let next = index + 1, last = index;
    while (this.frames[next]?.bare) next++;
    while (this.frames[last].bare) last--;
    if (since(index) < 0) return 0;
    return (since(next) > since(index) ? this.frames[last].time : time) - since(index);
  }
}
