// Plays a show: the panes, the captions and the transport. It needs no server, so a replay has all of it.

import { Adviser } from './advice.js';
import { Captions, written } from './caption.js';
import { button, byId, part, setText, svg } from './dom.js';
import { Film } from './film.js';
import { clock, sideName } from './format.js';
import { ClusterMap } from './map.js';
import { Overview } from './overview.js';
import { Pane } from './pane.js';
import { Panel } from './panel.js';
import { Player } from './player.js';
import { sideControls } from './sides.js';
import { DAMAGE, NOTABLE, SAMPLE } from './types.js';

/** @import {Edit, Life, Problem, Show} from './types.js' */

/**
 * What only a served page can do. An embedded one lacks those that are optional.
 * @typedef {{versions?: string[], menu?: (id: number, shape: Element) => void, goOn?: () => void,
 *   edit: (edit: Edit) => void, follow: (partition: string) => void,
 *   story: (side: number, id: number) => Promise<Life | undefined>, onward: () => Way | undefined, backward: () => Way | undefined,
 *   moved: () => void}} Host
 * @typedef {{label: string, go: () => void}} Way To another lesson.
 */

/**
 * Shows problems above the stage, or clears them.
 * @param {Problem[]} problems
 */
export function report(problems) {
  const lines = new Set(problems.map(({ line, text }) => line ? `Line ${line}: ${text}` : text));
  part('problem').hidden = lines.size === 0;
  part('problem').textContent = [...lines].join('\n');
}

/** @param {string} title */
export function entitle(title) {
  const heading = part('title');
  heading.textContent = heading.title = title;
  heading.classList.toggle('long', title.length > 45);
  document.title = `${title} · isrsim`;
}

/**
 * Returns the first position at which there is a partition to draw.
 * @param {Show} show
 */
export function beginning(show) {
  return Math.max(...show.runs.map(run => run.frames.find(frame => frame.partitions?.[run.partitions[0]])?.position ?? 0));
}

/** On a phone the panel is a sheet over the picture, and opens only when it is asked for. */
export const phone = matchMedia('(max-width: 800px)');

/** The page follows the system's theme until this is asked for. */
function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  dataset.theme = dark ? 'light' : 'dark';
}

export class Viewer {
  /** @type {Host | undefined} */
  host;
  /** @type {Show | undefined} */
  show;
  /** @type {Film[]} */
  films = [];
  /** The partition that is drawn. */
  partition = '';
  /** Whether playing stops at each caption. */
  guided = false;
  player = new Player(() => this.#draw());
  panel = new Panel(position => this.player.seek(position), () => this.#draw(), new Adviser(this));
  captions = new Captions(partition => partition !== this.partition && this.focus(partition));
  /** @type {Pane[]} */
  #panes = [];
  /** @type {Overview[]} */
  #overviews = [];
  /** Whether the panes show the map of the whole cluster. */
  mapped = false;
  /** Where the steps land. @type {number[]} */
  #stops = [];
  #scrub = byId('scrub', HTMLInputElement);
  #sizes = new ResizeObserver(() => {
    if (this.#panes.filter(pane => pane.stage.resized()).length) this.#draw();
  });

  constructor() {
    button('play').onclick = () => this.toggle();
    button('step').onclick = () => this.step(1);
    button('step-back').onclick = () => this.step(-1);
    button('next').onclick = () => this.next();
    button('back').onclick = () => this.back();
    button('theme').onclick = switchTheme;
    const speed = byId('speed', HTMLSelectElement);
    speed.onchange = () => { this.player.speed = Number(speed.value); };
    this.#scrub.oninput = () => this.player.seek(this.#scrub.valueAsNumber);
  }

  /**
   * @param {Show} show
   * @param {(show: Show) => number} start Where to begin.
   */
  load(show, start) {
    const split = show.runs.length > 1, wasSplit = this.films.length > 1, another = show.title !== this.show?.title;
    if (another) this.#overviews = [];
    this.show = show;
    this.films = show.runs.map(run => new Film(run));
    this.#overviews = this.films.map((film, side) => new Overview(film, () => this.#turn(side, !this.mapped),
      this.#overviews[side]?.map ?? new ClusterMap(name => this.#open(side, name))));
    this.mapped &&= this.#overviews.some(overview => overview.atlas.worthwhile);
    const frames = this.films.flatMap(film => film.frames);
    this.#stops = [0, ...frames.filter(frame => frame.weight > SAMPLE && !frame.bare).map(frame => frame.position),
      ...show.captions.map(caption => caption.position), this.end].sort((a, b) => a - b);
    // A lesson begins at its first caption: what comes before only sets the scene.
    this.player.start = this.guided ? show.captions[0]?.position ?? 0 : 0;
    this.player.end = this.end;
    this.#scrub.min = String(this.player.start);
    this.#scrub.max = String(this.end);
    this.#drawTicks(show);
    this.panel.load(show, this.films);
    report([...show.warnings, ...show.runs.flatMap((run, side) =>
      run.problems.map(({ line, text }) => ({ line, text: split ? `${sideName(show, side)}: ${text}` : text })))]);
    document.body.classList.toggle('split', split);
    const { partitions } = show.runs[0];
    this.focus(partitions.includes(this.partition) ? this.partition : partitions[0] ?? '');
    if (split !== wasSplit || (another && phone.matches)) this.panel.reveal(!split && !phone.matches);
    this.player.seek(start(show));
  }

  /** Shows nothing, as for a text that cannot run. */
  clear() {
    this.show = undefined;
    this.#panes = [];
    part('panes').replaceChildren();
    part('lines').replaceChildren();
  }

  get end() {
    return this.show?.openings.at(-1)?.position ?? 0;
  }

  /** @param {string} partition */
  focus(partition) {
    const { host, show } = this, controls = () => [...part('panes').querySelectorAll('select, textarea, .to-map')];
    if (!show) return;
    const focused = controls().findIndex(control => control === document.activeElement);
    this.partition = partition;
    this.#panes = this.films.map((film, side) => new Pane(this.#overviews[side], sideControls(show, side, host), partition, this.mapped, {
      menu: host?.menu,
      focus: name => this.focus(name),
      finding: finding => this.panel.explain(finding),
      record: async id => {
        const life = film.recording.records[partition]?.[id], tapped = document.activeElement?.closest('.box');
        this.panel.tell(film, life?.moments ? life : await host?.story(side, id) ?? life);
        if (phone.matches) tapped?.scrollIntoView(); // from under the sheet
      },
    }));
    part('panes').replaceChildren(...this.#panes.map(pane => pane.element));
    this.#sizes.disconnect();
    for (const pane of this.#panes) this.#sizes.observe(pane.stage.element);
    this.#draw();
    /** @type {HTMLElement | undefined} */ (controls()[focused])?.focus();
  }

  /**
   * Turns to the map or back, and leaves the keyboard on the button that undoes it.
   * @param {number} side
   * @param {boolean} mapped
   * @param {string} partition
   */
  #turn(side, mapped, partition = this.partition) {
    this.mapped = mapped;
    this.focus(partition);
    this.#overviews[side].focus();
  }

  /**
   * Opens a partition of the map. Its outline is drawn at once, and its logs when the run has been followed there.
   * @param {number} side
   * @param {string} name
   */
  #open(side, name) {
    this.#turn(side, false, name);
    if (!this.films.every(film => film.recording.partitions.includes(name))) this.host?.follow(name);
  }

  /** @param {Show} show */
  #drawTicks(show) {
    /** @type {Map<number, SVGElement>} */
    const ticks = new Map();
    /** @type {(position: number, sign: string, style?: string) => void} */
    const tick = (position, sign, style) => {
      const share = (position - this.player.start) / (this.end - this.player.start || 1);
      if (share >= 0) ticks.set(Math.round(share * Math.min(innerWidth / 20, 90)), svg('text', { x: `${100 * share}%`, y: '90%', class: style }, sign));
    };
    const frames = this.films.flatMap(film => film.frames);
    for (const frame of frames) if (frame.weight === NOTABLE) tick(frame.position, '·');
    for (const frame of frames) if (frame.weight === DAMAGE) tick(frame.position, '✕', 'damage');
    for (const { film, atlas } of this.#overviews) for (const index of atlas.losses) tick(film.frames[index].position, '✕', 'damage');
    if (written(show).length > 1) written(show).forEach((caption, n) => tick(caption.position, String(n + 1)));
    byId('ticks', SVGSVGElement).replaceChildren(...ticks.values());
  }

  /** The position of the next caption, or the end. */
  get #nextCaption() {
    return this.show?.captions.find(caption => caption.position > this.player.position)?.position ?? this.end;
  }

  /** Whether there is no more to see: a lesson's last lines only check what its last caption says. */
  get #over() {
    const { position } = this.player;
    return !this.show?.captions.some(caption => caption.position > position) &&
      this.films.every(film => film.at(position).time === film.end) && !this.#stops.some(stop => stop > position && stop < this.end);
  }

  toggle() {
    if (this.player.playing) {
      this.player.pause();
    } else if (!this.#over) {
      this.player.play(this.guided ? this.#nextCaption : this.end);
    } else if (this.host?.goOn && !this.guided) {
      this.host.goOn();
    } else {
      this.player.seek(0);
      this.player.play(this.guided ? this.#nextCaption : this.end);
    }
  }

  /** Plays to the next caption or, if that is under way, skips to it. */
  next() {
    if (this.player.playing) this.player.seek(this.#nextCaption);
    else if (this.#over) this.host?.onward()?.go();
    else this.player.play(this.#nextCaption);
  }

  back() {
    if (this.player.position <= this.player.start) this.host?.backward()?.go();
    else this.player.seek(this.show?.captions.findLast(caption => caption.position < this.player.position)?.position ?? 0);
  }

  /** @param {1 | -1} direction */
  step(direction) {
    const { position } = this.player;
    this.player.seek((direction > 0 ? this.#stops.find(stop => stop > position) : this.#stops.findLast(stop => stop < position)) ?? position);
  }

  #draw() {
    const { show } = this, { position, playing, speed } = this.player;
    if (!show) return;
    for (const pane of this.#panes) pane.draw(position, playing ? speed : 0);
    this.panel.draw(position);
    this.#scrub.value = String(position);
    this.#scrub.setAttribute('aria-valuetext', clock(this.films[0].at(position).time));

    this.captions.draw(show, position);
    const over = this.#over, onward = this.host?.onward();
    setText(button('next'), playing ? 'Skip' : over && onward ? onward.label : 'Next');
    button('next').disabled = over && !onward;
    const atStart = position <= this.player.start, backward = atStart ? this.host?.backward() : undefined;
    button('back').disabled = atStart && !backward;
    button('back').title = backward?.label ?? '';
    setText(button('play'), playing ? 'Pause' : 'Play');
    this.host?.moved();
  }
}
