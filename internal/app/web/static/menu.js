// The menus of actions. Each entry is a line of scenario, given at once or put in the prompt to be finished.

import { html, part } from './dom.js';
import { NONE } from './types.js';

/** @import {Broker, Cluster, Partition} from './types.js' */
/** @typedef {{label: string, command: string, draft?: boolean}} Item */
/** @typedef {{title: string, items: (Item | false)[]}} Column */

/** @type {(label: string, command: string) => Item} */
const item = (label, command) => ({ label, command });
/** @type {(label: string, command: string) => Item} */
const draft = (label, command) => ({ label: `${label}…`, command, draft: true });

/**
 * @param {Broker} broker
 * @param {Cluster} cluster
 * @param {Partition | undefined} partition
 * @returns {Column}
 */
export function brokerColumn({ id, status, disk }, cluster, partition) {
  const up = status !== 'down', failed = disk === 'disk failed';
  const peers = (partition?.assignment ?? []).filter(peer => peer !== id).slice(0, 4);
  return {
    title: `Broker ${id}`,
    items: [
      !up && !failed && item('Restart', `start ${id}`),
      status === 'paused' && item('Resume', `resume ${id}`),
      up && item('Crash', `crash ${id}`),
      status === 'running' && item('Pause', `pause ${id}`),
      status === 'running' && item('Shut down', `stop ${id}`),
      item('Power off', `poweroff ${id}`),
      item('Flush to disk', `flush ${id}`),
      !failed && (disk === 'slow disk' ? item('Mend the disk', `disk ${id} ok`) : item('Slow the disk', `disk ${id} rate=100`)),
      disk === 'disk full' && item('Make room on the disk', `disk ${id} size=none`),
      !failed && item('Destroy the disk', `disk ${id} fail`),
      !up && item('Fit a blank disk', `disk ${id} wipe`),
      ...peers.map(peer => item(`Cut from broker ${peer}`, `cut ${id} from=${peer}`)),
      item('Cut from all but clients', `cut ${id}`),
      !!cluster.links && item('Heal every link', 'heal'),
    ],
  };
}

/**
 * @param {string} name
 * @param {Cluster} cluster
 * @param {Partition} partition
 * @param {string[]} loads The topics and partitions that background producers are writing to.
 * @returns {Column[]}
 */
export function clusterColumns(name, cluster, partition, loads) {
  const topic = name.replace(/-\d+$/, ''), ids = cluster.brokers.map(broker => broker.id), { assignment } = partition;
  const spare = ids.find(id => !assignment.includes(id)), moving = !!(partition.adding || partition.removing);
  const target = spare === undefined ? assignment.toReversed() : [...assignment.slice(0, -1), spare];
  return [{
    title: 'Settings',
    items: [
      ...[1, 2, 3].map(n => n !== partition.minISR && item(`min.insync.replicas=${n}`, `config topic ${topic} min.insync.replicas=${n}`)),
      item('Allow unclean election', `config topic ${topic} unclean.leader.election.enable=true`),
      draft('Another of the topic', `config topic ${topic} retention.ms=60000`),
      draft('One of a broker', `config broker ${ids[0]} num.replica.fetchers=2`),
    ],
  }, {
    title: 'Replicas',
    items: [
      cluster.brokerCount === ids.length && item('Add a broker', `add broker ${Math.max(...ids) + 1}`),
      draft('Reassign', `reassign ${name} replicas=${target.join(',')} throttle=1MB`),
      moving && item('Cancel the move', 'reassign cancel'),
      item('Verify the move', 'reassign verify'),
      partition.leader === NONE ? item('Elect uncleanly', `elect ${name} unclean`) : item('Elect the preferred leader', `elect ${name} preferred`),
      item('Change the controller', 'failover'),
    ],
  }, {
    title: 'Clients',
    items: [
      item('Produce 1 a second', `load ${name} rate=1 acks=all`),
      ...loads.map(target => item(`Stop producing to ${target}`, `load ${target} rate=0`)),
      draft('Produce in bulk', `produce ${name} count=20000 size=1KiB batch=1000`),
      ...(partition.consumers ?? []).map(({ group, running }) => {
        const named = group === 'group' ? '' : ` group=${JSON.stringify(group)}`;
        return running ? item('Crash the consumer', `consumer crash${named}`) : item('Restart the consumer', `consumer restart${named}`);
      }),
      !partition.consumers && item('Start a consumer', `consume ${name}`),
    ],
  }];
}

/**
 * Opens a menu beside an element. The arrow keys move in it, and Escape closes it.
 * @param {Element} anchor
 * @param {Column[]} columns
 * @param {(item: Item) => void} choose
 */
export function openMenu(anchor, columns, choose) {
  const menu = part('menu');
  menu.replaceChildren(...columns.map(({ title, items }) => html('div', { role: 'group', 'aria-label': title }, html('h2', {}, title),
    ...items.filter(one => !!one).map(one => {
      const entry = html('button', { role: 'menuitem', title: one.command }, one.label);
      entry.onclick = () => {
        menu.hidePopover();
        choose(one);
      };
      return entry;
    }))));
  menu.onkeydown = event => {
    const entries = [...menu.querySelectorAll('button')], at = entries.findIndex(entry => entry === document.activeElement);
    const column = entries[at]?.parentElement;
    const target = {
      ArrowDown: entries[(at + 1) % entries.length], ArrowUp: entries.at(at - 1),
      ArrowRight: column?.nextElementSibling?.querySelector('button'), ArrowLeft: column?.previousElementSibling?.querySelector('button'),
    }[event.key];
    target?.focus();
    if (target) event.preventDefault();
  };
  menu.showPopover();
  const beside = anchor.getBoundingClientRect(), own = menu.getBoundingClientRect();
  const top = beside.bottom + own.height < innerHeight ? beside.bottom : beside.top - own.height;
  menu.style.top = `${Math.max(top, 4)}px`;
  menu.style.left = `${Math.max(Math.min(beside.left, innerWidth - own.width - 4), 4)}px`;
  menu.querySelector('button')?.focus();
}
