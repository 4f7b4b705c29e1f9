// The map of the whole cluster: brokers and racks against partitions, with trouble first.
// It draws a clustermap.Map and knows nothing of the page, so the operator's report has it too.

import { html } from './dom.js';
import { count, plural } from './format.js';

/** @typedef {{id: number, rack?: string, trouble?: string}} MapBroker */
/** @typedef {{name: string, coordinator: number, state?: string, members: number}} MapGroup */
/**
 * @typedef {{name: string, health: number, leader: number, replicas: number[], isr: number[], lost?: number,
 *   adding?: number[], removing?: number[], copied?: number, note?: string}} MapPartition
 */
/** @typedef {{brokers: MapBroker[], partitions: MapPartition[], groups?: MapGroup[]}} MapData */
/** @typedef {{key: string, sign: string, words: string, holds: (p: MapPartition) => unknown}} Kind */
/** @typedef {{rack: string, brokers: MapBroker[]}} Column */

/** @param {MapPartition} p */
const moving = p => p.adding?.length || p.removing?.length;

/** What can be said of a partition, in the order in which it matters. @type {Kind[]} */
export const KINDS = [
  { key: 'lost', sign: '✕', words: 'with lost records', holds: p => p.lost },
  { key: 'offline', sign: '⊘', words: 'offline', holds: p => p.health === 3 },
  { key: 'min', sign: '▼', words: 'below min ISR', holds: p => p.health === 2 },
  { key: 'under', sign: '△', words: 'under-replicated', holds: p => p.health === 1 },
  { key: 'noted', sign: '!', words: 'with a note', holds: p => p.note },
  { key: 'moving', sign: '→', words: 'moving', holds: moving },
  { key: 'healthy', sign: '✓', words: 'healthy', holds: p => !p.health && !p.lost && !p.note },
];

const ROLES = { leader: ['★', 'leader'], synced: ['●', 'in the ISR'], behind: ['○', 'not in the ISR'] };
const PAGE = 60, FEW_GROUPS = 12, FEW_BROKERS = 8;

/** @param {MapPartition} p */
const rank = p => KINDS.findIndex(kind => kind.holds(p));

/** @param {MapBroker[]} brokers */
function byRack(brokers) {
  const racks = [...new Set(brokers.map(b => b.rack ?? ''))].sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
  return racks.map(rack => ({ rack, brokers: brokers.filter(b => (b.rack ?? '') === rack).sort((a, b) => a.id - b.id) }));
}

/** @param {string} rack */
const rackName = rack => rack ? `rack ${rack}` : 'no rack';

/**
 * @param {MapPartition} p
 * @param {MapBroker} broker
 * @param {boolean} numbered Whether its column has other brokers too.
 */
function replica(p, { id, trouble }, numbered) {
  const role = p.leader === id ? 'leader' : p.isr.includes(id) ? 'synced' : 'behind', [sign, words] = ROLES[role];
  const move = p.adding?.includes(id) ? ['+', 'being added'] : p.removing?.includes(id) ? ['−', 'being removed'] : ['', ''];
  const label = [`broker ${id}`, words, move[1], trouble].filter(Boolean).join(', ');
  return html('span', { class: `replica ${role} ${trouble ? 'ill' : ''}`, role: 'img', 'aria-label': label, title: label }, `${move[0]}${sign}${numbered ? ` ${id}` : ''}`);
}

/** @param {MapPartition} p */
function status(p) {
  return KINDS.filter(kind => kind.holds(p) && !(kind.key === 'healthy' && moving(p))).map(({ key, sign, words }) => {
    const known = key === 'moving' && typeof p.copied === 'number';
    return html('span', { class: `state ${key}` },
      `${sign} ${key === 'lost' ? `${count(p.lost ?? 0)} lost` : key === 'noted' ? p.note : known ? `${p.copied}% copied` : words}`,
      known && html('progress', { max: 100, value: p.copied, 'aria-hidden': 'true' }));
  });
}

export class ClusterMap {
  #kinds = html('div', { class: 'kinds', role: 'group', 'aria-label': 'Show only' });
  #search = html('input', { type: 'search', placeholder: 'Find a partition', 'aria-label': 'Find a partition', spellcheck: 'false' });
  #body = html('div', { class: 'sheet' });
  element = html('div', { class: 'map' }, html('div', { class: 'filters' }, this.#kinds, this.#search), this.#body,
    html('p', { class: 'legend' }, ...Object.entries(ROLES).map(([role, [sign, words]]) => html('span', {}, html('span', { class: `replica ${role}` }, sign), ` ${words}`)),
      html('span', {}, html('span', { class: 'replica behind ill' }, '○'), ' its broker is out'), html('span', {}, '+ − joins, leaves')));
  /** @type {MapData} */
  #data = { brokers: [], partitions: [] };
  /** @type {Kind | undefined} */
  #kind;
  /** @type {number | undefined} */
  #broker;
  #rows = PAGE;
  #allGroups = false;
  #allBrokers = false;
  #width = 0;
  #current = '';

  /**
   * @param {(name: string) => void} open Called with the partition that is chosen.
   * @param {(name: string) => boolean} opens Whether there is anything to open.
   */
  constructor(open, opens = () => true) {
    this.open = open;
    this.opens = opens;
    this.#search.oninput = () => this.#narrow();
    this.element.onkeydown = event => this.#key(event);
    new ResizeObserver(() => {
      if (this.element.clientWidth && this.element.clientWidth !== this.#width) requestAnimationFrame(() => this.draw());
    }).observe(this.element);
  }

  /**
   * @param {MapData} data
   * @param {string} current The partition that is open, if any.
   */
  draw(data = this.#data, current = this.#current) {
    this.#data = data;
    this.#current = current;
    this.#width = this.element.clientWidth;
    const focused = this.element.contains(document.activeElement) && document.activeElement?.getAttribute('data-key');
    const wanted = this.#search.value.trim().toLowerCase(), kind = this.#kind, broker = this.#broker;
    const among = data.partitions.filter(p => p.name.toLowerCase().includes(wanted) && (broker === undefined || p.replicas.includes(broker)));
    const shown = among.filter(p => !kind || kind.holds(p)).map(p => ({ p, rank: p.name.toLowerCase() === wanted ? -1 : rank(p) }))
      .sort((a, b) => a.rank - b.rank || (b.p.lost ?? 0) - (a.p.lost ?? 0)).map(({ p }) => p);

    this.#kinds.replaceChildren(...KINDS.flatMap(one => {
      const n = among.filter(one.holds).length;
      return n || one === kind ? this.#toggle(one.key, `state ${one.key}`, one === kind, () => { this.#kind = one === kind ? undefined : one; }, `${one.sign} ${count(n)} ${one.words}`) : [];
    }), ...(broker === undefined ? [] : [this.#toggle('on', '', true, () => { this.#broker = undefined; }, `on broker ${broker} ✕`)]));

    // Each broker has a column while they fit, then each rack, and then one column has all.
    const em = parseFloat(getComputedStyle(this.element).fontSize) || 14, narrow = this.#width < 36 * em;
    const room = this.#width / em - (narrow ? 10 : 22), racks = byRack(data.brokers), each = data.brokers.length * 2.6 <= room;
    const columns = each ? racks.flatMap(({ rack, brokers }) => brokers.map(b => ({ rack, brokers: [b] })))
      : racks.length * 4.5 <= room ? racks : [{ rack: '', brokers: racks.flatMap(rack => rack.brokers) }];
    this.element.classList.toggle('narrow', narrow);
    const rest = shown.length - this.#rows, more = html('button', { 'data-key': 'more' }, `Show more: ${count(rest)} to go`);
    more.onclick = () => {
      this.#rows *= 3;
      this.draw();
    };
    this.#body.replaceChildren(...[this.#groups(), !each && this.#tiles(racks, narrow),
      html('table', {}, this.#head(columns, each && racks), html('tbody', {}, ...shown.slice(0, this.#rows).map(p => this.#row(p, columns, each, narrow)))),
      !shown.length && html('p', {}, 'No partition matches.'), rest > 0 && more].filter(part => !!part));
    const again = focused && this.element.querySelector(`[data-key="${CSS.escape(focused)}"]`);
    if (again instanceof HTMLElement) again.focus({ preventScroll: true });
  }

  #narrow() {
    this.#rows = PAGE;
    this.draw();
  }

  /**
   * @param {string} key
   * @param {string} style
   * @param {boolean} pressed
   * @param {() => void} change
   * @param {(Node | string | false | undefined)[]} children
   */
  #toggle(key, style, pressed, change, ...children) {
    const button = html('button', { class: style, 'data-key': `only-${key}`, 'aria-pressed': String(pressed) }, ...children);
    button.onclick = () => {
      change();
      this.#narrow();
    };
    return button;
  }

  /**
   * @param {MapBroker} broker
   * @param {Node[]} more
   */
  #brokerButton({ id, trouble }, ...more) {
    const pressed = this.#broker === id;
    const button = this.#toggle(String(id), `broker ${trouble ? 'ill' : ''}`, pressed, () => { this.#broker = pressed ? undefined : id; }, `${trouble ? '✕' : ''}${id}`, ...more);
    button.title = `Broker ${id}${trouble ? `, ${trouble}` : ''}: show only its partitions`;
    button.setAttribute('aria-label', button.title);
    return button;
  }

  /**
   * Draws the brokers, each with how many of its partitions are in trouble.
   * @param {Column[]} racks
   * @param {boolean} narrow Whether to begin with only the first of each rack.
   */
  #tiles(racks, narrow) {
    /** @type {Map<number, number>} */
    const troubled = new Map();
    for (const p of this.#data.partitions) {
      for (const id of p.health || p.lost ? p.replicas : []) troubled.set(id, (troubled.get(id) ?? 0) + 1);
    }
    return html('div', { class: 'racks' }, ...racks.map(({ rack, brokers }) => html('section', {},
      html('h3', {}, `${racks.length > 1 || rack ? `${rackName(rack)}: ` : ''}${plural(brokers.length, 'broker')}`),
      html('div', {}, ...brokers.toSorted((a, b) => Number(!a.trouble) - Number(!b.trouble))
        .filter((b, n) => !narrow || this.#allBrokers || b.trouble || n < FEW_BROKERS)
        .map(b => this.#brokerButton(b, html('small', {}, troubled.has(b.id) ? `△${troubled.get(b.id)}` : '')))))),
    narrow && racks.some(rack => rack.brokers.length > FEW_BROKERS) &&
      this.#toggle('brokers', '', this.#allBrokers, () => { this.#allBrokers = !this.#allBrokers; }, `All ${count(this.#data.brokers.length)} brokers`));
  }

  #groups() {
    const { groups = [], brokers } = this.#data;
    const all = groups.map(group => ({ ...group, trouble: group.coordinator < 0 && !group.state ? 'none' : brokers.find(b => b.id === group.coordinator)?.trouble }))
      .sort((a, b) => Number(!a.trouble) - Number(!b.trouble));
    return all.length > 0 && html('ul', { class: 'groups', 'aria-label': 'Groups' },
      ...all.slice(0, this.#allGroups ? undefined : FEW_GROUPS).map(({ name, coordinator, state, members, trouble }) => html('li', {}, html('b', {}, `Group ${name}`),
        html('span', { class: trouble && 'state offline' }, coordinator < 0 ? state ? 'in ZooKeeper' : '⊘ no coordinator' : `coordinator ${coordinator}${trouble ? `, ${trouble}` : ''}`),
        state && `${state}, ${plural(members, 'member')}`)),
      all.length > FEW_GROUPS && html('li', {}, this.#toggle('groups', '', this.#allGroups, () => { this.#allGroups = !this.#allGroups; }, `All ${count(all.length)} groups`)));
  }

  /**
   * @param {Column[]} columns
   * @param {false | Column[]} racks Given if each broker has a column.
   */
  #head(columns, racks) {
    const first = html('th', { scope: 'col', class: 'name' }, 'Partition'), last = html('th', { scope: 'col', class: 'status' }, 'State');
    return html('thead', {},
      racks && html('tr', {}, html('td'), ...racks.map(({ rack, brokers }) =>
        html('th', { scope: 'colgroup', colspan: brokers.length, class: 'rack' }, racks.length > 1 || rack ? rackName(rack) : 'brokers')), html('td', { class: 'status' })),
      html('tr', {}, first, ...columns.map(({ rack, brokers }) => html('th', { scope: 'col' },
        racks ? this.#brokerButton(brokers[0]) : columns.length > 1 ? rackName(rack) : 'Replicas')), last));
  }

  /**
   * @param {MapPartition} p
   * @param {Column[]} columns
   * @param {boolean} each Whether each broker has a column.
   * @param {boolean} narrow
   */
  #row(p, columns, each, narrow) {
    const opens = this.opens(p.name), state = html('div', { class: 'states' }, ...status(p));
    const row = html('tr', { class: `${KINDS[rank(p)].key} ${opens ? 'opens' : ''}`, 'aria-current': p.name === this.#current ? 'true' : undefined },
      html('th', { scope: 'row', class: 'name' }, opens ? html('button', { 'data-key': `open-${p.name}` }, p.name) : p.name, narrow && state),
      ...columns.map(({ brokers }) => html('td', {}, ...brokers.filter(b => p.replicas.includes(b.id)).map(b => replica(p, b, !each)))),
      html('td', { class: 'status' }, !narrow && state));
    if (opens) row.onclick = () => this.open(p.name);
    return row;
  }

  /**
   * Up and down go from row to row, and Enter in the search box opens the first.
   * @param {KeyboardEvent} event
   */
  #key(event) {
    const stops = [this.#search, ...this.#body.querySelectorAll('tbody button')], at = stops.findIndex(stop => stop === event.target);
    const next = stops[at + ({ ArrowDown: 1, ArrowUp: -1, Enter: at ? NaN : 1 }[event.key] ?? NaN)];
    if (at < 0 || !(next instanceof HTMLElement)) return;
    event.preventDefault();
    if (event.key === 'Enter') next.click();
    else next.focus();
  }
}

/** Draws each map of a report in place of its data. A partition leads to the element that has its name for an id. */
export function drawEmbedded() {
  for (const data of document.querySelectorAll('script[data-map]')) {
    const map = new ClusterMap(name => { location.hash = encodeURIComponent(name); }, name => !!document.getElementById(name));
    data.after(map.element);
    map.draw(JSON.parse(data.textContent ?? ''));
  }
}
