// Shows the caption of the moment, and says so plainly if the runs do not bear it out.

import { html, part, setText } from './dom.js';
import { lastIndex } from './film.js';
import { sideName } from './format.js';

/** @import {Caption, Show} from './types.js' */

/**
 * Returns the captions that the scenario's author wrote for a moment of the run.
 * @param {Show} show
 */
export const written = show => show.captions.filter(caption => !caption.kind);

export class Captions {
  /** @type {Caption | undefined} */
  #shown;

  /** @param {(partition: string) => void} focus */
  constructor(focus) {
    this.focus = focus;
  }

  /**
   * @param {Show} show
   * @param {number} position
   */
  draw(show, position) {
    const at = lastIndex(show.captions, caption => caption.position <= position);
    const caption = position < show.captions[at]?.until ? show.captions[at] : undefined;
    const words = caption?.text ?? (at < 0 || show.captions[at].kind === 'about' ? 'Press Play, or step with the arrow keys.' : '');
    setText(part('caption'), words);
    part('caption').classList.toggle('long', words.length > 330);
    if (caption === this.#shown) return;
    this.#shown = caption;

    const numbered = written(show), doubts = caption?.doubts ?? [];
    setText(part('progress'), caption && !caption.kind && numbered.length > 1 ? `${numbered.indexOf(caption) + 1} of ${numbered.length}` : '');
    part('caption').dataset.kind = caption?.kind ?? '';
    // Beside a run that was changed on purpose, a caption is still true of the first.
    part('guide').classList.toggle('untrue', doubts.some(({ side }) => side >= 0 && !/\bwith\b/.test(show.variants[side])));
    part('guide').classList.toggle('doubted', doubts.length > 0);
    part('doubts').hidden = doubts.length === 0;
    part('doubts').replaceChildren(...doubts.map(({ side, text }) => html('li', {},
      html('strong', {}, side < 0 ? 'Not shown here: ' : `Not true ${show.runs.length > 1 ? `of ${sideName(show, side)}` : 'of this run'}: `), `${text}.`)));
    if (caption?.partition && show.runs[0].partitions.includes(caption.partition)) this.focus(caption.partition);
  }
}
