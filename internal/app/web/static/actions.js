// The buttons, menus and prompt that act on the cluster. Each adds a line to the text, at the moment that is shown.

import { fetchShow } from './api.js';
import { button, byId, part } from './dom.js';
import { brokerColumn, clusterColumns, openMenu } from './menu.js';
import { positionOf } from './moment.js';
import { notify } from './notice.js';
import { report } from './viewer.js';

/** @import {Column} from './menu.js' */
/** @import {Action, Partition, Show} from './types.js' */
/** @import {Workshop} from './workshop.js' */

/** After an action from a standstill, playing stops before the first wait this long. */
const QUIET = 1e9;
const NO_TOPIC = { line: 0, text: 'There is no topic at this moment. Step forward, or type: topic orders replicas=1,2,3' };

export class Actions {
  #command = byId('command', HTMLInputElement);

  /** @param {Workshop} workshop */
  constructor(workshop) {
    this.workshop = workshop;
    const viewer = this.viewer = workshop.viewer;
    for (const produce of part('actions').querySelectorAll('button')) {
      const { acks } = produce.dataset;
      if (!acks) continue;
      produce.onclick = () => this.give(() => this.#now().partition && `produce ${viewer.partition} values=${this.#nextValue()} acks=${acks} async`);
    }
    button('broker-menu').onclick = () => this.brokerMenu(button('broker-menu'));
    button('cluster-menu').onclick = () => {
      const { cluster, partition } = this.#now();
      if (partition) this.#menu(button('cluster-menu'), clusterColumns(viewer.partition, cluster, partition, this.#loads()));
      else report([NO_TOPIC]);
    };
    part('prompt').onsubmit = async event => {
      event.preventDefault();
      const { value } = this.#command;
      if (await this.give(() => value) && this.#command.value === value) this.#command.value = '';
    };
  }

  /**
   * Gives a command at the present moment, once any draft has run. The later lines stay.
   * @param {() => string | undefined} command It has none if there is no topic.
   */
  give(command) {
    const { workshop } = this, { doc } = workshop;
    return workshop.inTurn(async () => {
      if (doc.draft && !await workshop.rerun()) return false;
      const words = command(), { text } = doc, { partition } = this.#now();
      if (words === undefined) {
        report([NO_TOPIC]);
        return false;
      }
      const action = { ...this.#place(), command: words }, show = await this.#act(text, { ...action, keep: true });
      const later = text.split('\n').slice(action.line - (action.began ? 0 : 1)).some(line => /^\s*(\[.*?\]\s*)?(?!wait\b)[a-z]/i.test(line));
      const replace = () => workshop.inTurn(async () => doc.text === (show?.text ?? text) && this.#act(text, { ...action, keep: false }));
      if (show && partition && this.#hint(show, words, partition)) return true;
      if (later && show) {
        const failing = show.runs.some(run => run.problems.some(({ line }) => line > show.actedAt));
        notify(`The later lines still run after yours${failing ? ', and some of them fail' : ''}.`, { label: 'Drop them', act: replace });
      } else if (later && show === undefined) {
        notify('The later lines do not fit after yours.', { label: 'Drop them', act: replace });
      }
      return !!show;
    });
  }

  /**
   * Returns the new run, or null if the action is at fault, or undefined if a later line is.
   * @param {string} text
   * @param {Action} action
   */
  async #act(text, action) {
    const { viewer, workshop } = this, show = await workshop.ask({ text, action });
    if ('mistakes' in show) {
      // The lines have numbers that the text never got.
      report(show.mistakes.map(({ text }) => ({ line: 0, text })));
      const alone = action.keep && await fetchShow({ text, action: { ...action, keep: false } });
      return alone && 'runs' in alone && !alone.runs[0].problems.some(({ line }) => line === alone.actedAt) ? undefined : null;
    }
    workshop.draw(show, positionOf(show, { line: show.actedAt, share: 0 }));
    if (/^\s*show\b/i.test(action.command)) viewer.panel.select('events');
    // What follows at once is played. Then the clock waits, so that another action can come before any timeout.
    const lulls = viewer.films.map(({ frames }) => frames.find((frame, at) =>
      frame.line > show.actedAt && (frames[at + 1]?.time ?? Infinity) - frame.time > QUIET) ?? frames[frames.length - 1]);
    viewer.player.play(/^\s*wait\b/i.test(action.command) ? undefined : Math.max(...lulls.map(frame => frame.position)));
    return show;
  }

  /** Returns the present moment as a place in the text, never ahead of the action that was just given. */
  #place() {
    const { films: [film], player, show } = this.viewer, place = film.place(player.position);
    const ends = film.frames.find(frame => frame.line > place.line)?.time ?? film.end;
    if (place.line === show?.actedAt && !place.began) return { line: place.line + 1, began: false, elapsed: 0, left: 0 };
    return { ...place, left: ends - film.at(player.position).time };
  }

  /**
   * Says why a leader's crash lost none of the records that it alone acknowledged, if the run shows that to be so.
   * @param {Show} show
   * @param {string} command
   * @param {Partition} before The partition as it was at the crash.
   */
  #hint(show, command, { leader, isr, replicas }) {
    const { viewer, workshop } = this, end = viewer.films[0].states.at(-1)?.partitions[viewer.partition];
    const lines = show.text.split('\n'), at = lines.slice(0, show.actedAt).findLastIndex(line => line.startsWith(`produce ${viewer.partition} `));
    const acks = / (acks=[01]) async$/.exec(lines[at] ?? '')?.[1];
    if (command !== `crash ${leader}` || !acks || !end || end.lost || isr.length < 2) return false;
    const ends = new Set(replicas.filter(({ broker }) => isr.includes(broker)).map(({ leo }) => leo));
    const why = ends.size === 1 ? 'the followers already have all that the leader had' : 'what the leader alone had was not yet acknowledged, or was already on its way';
    notify(`This crash loses nothing: ${why}. With ${acks} a record is lost if the leader fails while its followers are behind.`, {
      label: 'Cut them off first',
      act: async () => {
        if (!await workshop.rewrite(lines.toSpliced(at, 1, `cut ${leader}`, lines[at], 'wait 100ms').join('\n'))) return;
        viewer.player.seek(positionOf(/** @type {Show} */ (viewer.show), { line: at + 1, share: 0 }));
        viewer.player.play();
      },
    });
    return true;
  }

  #now() {
    const [film] = this.viewer.films, { cluster, partitions } = film.states[film.at(this.viewer.player.position).index];
    return { cluster, partition: partitions[this.viewer.partition] ?? undefined };
  }

  /** Returns the targets of the loads that are running. */
  #loads() {
    const { line, began } = this.#place(), given = this.viewer.show?.loads?.filter(load => load.line < line || load.line === line && began) ?? [];
    return [...new Map(given.map(load => [load.target, load.rate]))].filter(([, rate]) => rate > 0).map(([target]) => target);
  }

  /** Names the next record: a to z, and then a2 and so on. */
  #nextValue() {
    const { films: [film], partition } = this.viewer;
    const taken = new Set(Object.values(film.recording.records[partition] ?? {}).map(life => life.value));
    for (let n = 0; ; n++) {
      const value = String.fromCharCode(97 + n % 26) + (n < 26 ? '' : Math.floor(n / 26) + 1);
      if (!taken.has(value) && !this.workshop.doc.text.includes(`values=${value} `)) return value;
    }
  }

  /**
   * @param {Element} anchor
   * @param {number} [only] One broker, in place of all that have the partition.
   */
  brokerMenu(anchor, only) {
    const { cluster, partition } = this.#now();
    const brokers = cluster.brokers.filter(({ id }) => only === undefined ? cluster.brokerCount <= 6 || partition?.assignment.includes(id) : id === only);
    this.#menu(anchor, brokers.map(broker => brokerColumn(broker, cluster, partition)));
  }

  /**
   * @param {Element} anchor
   * @param {Column[]} columns
   */
  #menu(anchor, columns) {
    this.viewer.player.pause();
    openMenu(anchor, columns, ({ command, draft }) => {
      if (!draft) {
        this.give(() => command);
        return;
      }
      this.#command.value = command;
      this.#command.focus();
    });
  }
}
