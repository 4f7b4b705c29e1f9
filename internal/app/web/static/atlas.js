// Adds up a film's changes of the map, to give the map of any moment.

import { lastIndex } from './film.js';

/** @import {Film} from './film.js' */
/** @import {MapBroker, MapData, MapGroup, MapPartition} from './map.js' */
/** @import {MapRow} from './types.js' */

/**
 * @param {MapRow} row
 * @returns {MapPartition | undefined} Nothing if it is deleted.
 */
function unpack([name, health, leader, replicas, isr, lost, adding, removing, copied]) {
  return replicas && { name, health, leader, replicas, isr, lost, adding: adding ?? undefined, removing: removing ?? undefined, copied: copied ?? undefined };
}

export class Atlas {
  /** @type {Map<number, MapBroker>} */
  #brokers = new Map();
  /** @type {Map<string, MapGroup>} */
  #groups = new Map();
  /** @type {Map<string, MapPartition>} */
  #partitions = new Map();
  #applied = 0;
  /** @type {MapData} */
  #map = { brokers: [], partitions: [] };

  /** @param {Film} film */
  constructor(film) {
    this.changes = film.frames.flatMap((frame, index) => (frame.map ?? []).map(change => ({ ...change, index })));
    /** Each partition that there ever is, with the records that it has last lost. @type {Map<string, number>} */
    this.names = new Map();
    /** The frames by which more records are lost. @type {Set<number>} */
    this.losses = new Set();
    for (const { partitions = [], index, time } of this.changes) {
      for (const [name, , , , , lost = 0] of partitions) {
        if (lost > (this.names.get(name) ?? 0)) this.losses.add(Math.min(time > film.frames[index].time ? index + 1 : index, film.frames.length - 1));
        this.names.set(name, lost);
      }
    }
    /** Whether the map has more to show than the picture of one partition. */
    this.worthwhile = this.names.size > 1;
  }

  /**
   * Returns the map, which stays the same object until it changes. Where the film has
   * gathered changes, the map may be out of date, and asOf is the time that it shows.
   * @param {number} index
   * @param {number} time
   */
  at(index, time) {
    const wanted = lastIndex(this.changes, change => change.index <= index && change.time <= time) + 1;
    if (wanted !== this.#applied) {
      if (wanted < this.#applied) {
        for (const known of [this.#brokers, this.#groups, this.#partitions]) known.clear();
        this.#applied = 0;
      }
      for (const { brokers = [], groups = [], partitions = [] } of this.changes.slice(this.#applied, wanted)) {
        for (const broker of brokers) this.#brokers.set(broker.id, broker);
        for (const group of groups) this.#groups.set(group.name, group);
        for (const row of partitions) {
          const partition = unpack(row);
          if (partition) this.#partitions.set(row[0], partition);
          else this.#partitions.delete(row[0]);
        }
      }
      this.#applied = wanted;
      this.#map = { brokers: [...this.#brokers.values()], partitions: [...this.#partitions.values()], groups: [...this.#groups.values()] };
    }
    return { map: this.#map, asOf: this.changes[wanted]?.gathered ? this.changes[wanted - 1]?.time : undefined };
  }
}
