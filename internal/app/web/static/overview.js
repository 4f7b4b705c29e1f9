// The whole cluster, for one run: a line that says how it stands, and the map that the line opens.

import { Atlas } from './atlas.js';
import { html, setText } from './dom.js';
import { clock, count, plural } from './format.js';
import { KINDS } from './map.js';
import { word } from './shapes.js';

/** @import {Film, State} from './film.js' */
/** @import {ClusterMap, MapData} from './map.js' */

export class Overview {
  #button = html('button', { class: 'to-map' });
  #facts = html('span', { class: 'whole' });
  #late = word('');
  line = html('div', { class: 'whole' }, this.#button, this.#facts, this.#late);
  /** @type {MapData | undefined} */
  #told;
  /** @type {MapData | undefined} */
  #drawn;
  #current = '';
  /** @type {{map: MapData, from: State, state: State} | undefined} */
  #outline;

  /**
   * @param {Film} film
   * @param {() => void} toggle Switches between the map and the picture.
   * @param {ClusterMap} map It outlives a film, so that its filters do.
   */
  constructor(film, toggle, map) {
    this.film = film;
    this.atlas = new Atlas(film);
    this.map = map;
    this.line.hidden = !this.atlas.worthwhile;
    this.#button.onclick = toggle;
  }

  focus() {
    this.#button.focus();
  }

  /**
   * @param {number} index
   * @param {number} time
   * @param {string} current The partition of the picture.
   * @param {boolean} mapped Whether the map is on show.
   */
  draw(index, time, current, mapped) {
    if (!this.atlas.worthwhile) return;
    const { map, asOf } = this.atlas.at(index, time);
    setText(this.#button, mapped ? '← Back to the logs' : 'Map of the cluster');
    setText(this.#late, asOf === undefined ? '' : `as of ${clock(asOf)}: the run is too busy to keep each change`);
    this.#facts.classList.toggle('mapped', mapped);
    if (map !== this.#told) this.#tell(map);
    if (mapped && (map !== this.#drawn || current !== this.#current)) {
      this.map.draw(this.#drawn = map, this.#current = current);
    }
  }

  /** @param {MapData} map */
  #tell(map) {
    const { brokers, partitions } = this.#told = map;
    const lost = partitions.reduce((sum, p) => sum + (p.lost ?? 0), 0), out = brokers.filter(b => b.trouble).length;
    this.#facts.replaceChildren(...[word(`${plural(brokers.length, 'broker')}, ${plural(partitions.length, 'partition')}`),
      out > 0 && word(`${plural(out, 'broker')} out`, 'warn'), lost > 0 && word(`✕ ${plural(lost, 'record')} lost`, 'bad'),
      ...KINDS.filter(kind => !['lost', 'healthy'].includes(kind.key)).map(({ key, sign, words, holds }) => {
        const n = partitions.filter(holds).length;
        return n > 0 && word(`${sign} ${count(n)} ${words}`, `kind ${key === 'offline' ? 'bad' : key === 'moving' ? '' : 'warn'}`);
      })].filter(fact => !!fact));
  }

  /**
   * Returns what the picture of a partition is drawn from. Of one that the film does not follow, that is the outline that the map has.
   * @param {string} name
   * @param {number} index
   * @param {number} time
   * @returns {State}
   */
  stateOf(name, index, time) {
    const from = this.film.states[index];
    if (!name || this.film.recording.partitions.includes(name)) return from;
    const { map } = this.atlas.at(index, time), kept = this.#outline;
    if (kept?.map === map && kept.from === from && name in kept.state.partitions) return kept.state;
    const p = map.partitions.find(p => p.name === name);
    const brokers = map.brokers.filter(b => p?.replicas.includes(b.id)).map(({ id, rack, trouble }) =>
      ({ id, rack, status: trouble === 'down' ? 'down' : trouble === 'frozen' ? 'paused' : 'running', active: !trouble }));
    const partition = p && {
      outline: true, leader: p.leader, isr: p.isr, assignment: p.replicas, adding: p.adding, removing: p.removing, lost: p.lost ?? 0,
      replicas: [], epoch: 0, minISR: 0, lag: 0, acked: 0, failed: 0, duplicated: 0, diverged: 0,
    };
    this.#outline = { map, from, state: { cluster: { ...from.cluster, brokers }, partitions: { [name]: partition ?? null } } };
    return this.#outline.state;
  }
}
