// The open scenario. Its text is all that is known of it: the picture, the heads of the runs and the address follow from that.

/** @import {Entry, Show} from './types.js' */
/** @typedef {{text: string, show: Show | undefined, position: number, acted: boolean}} Revision */

const MOST_REVISIONS = 50;

/** It fires "change" when its text, or the run of it, is another, and before that "open" if it is another scenario. */
export class Doc extends EventTarget {
  /** What a saved file is called. */
  name = '';
  /** Where it came from, if that is the catalog. @type {Entry | undefined} */
  entry;
  text = '';
  /** The last run, which is of other text while there is a draft. @type {Show | undefined} */
  show;
  /** Whether the user has acted on the cluster. */
  acted = false;
  /** @type {Revision[]} */
  #past = [];
  /** @type {Revision[]} */
  #future = [];

  /** Whether the text has changed since it ran. */
  get draft() {
    return this.text !== this.show?.text;
  }

  get canUndo() {
    return this.#past.length > 0 || this.draft && !!this.show;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /**
   * Becomes another scenario, which has no past.
   * @param {Pick<Doc, 'name' | 'entry' | 'text' | 'show' | 'acted'>} other
   */
  open(other) {
    Object.assign(this, other);
    this.#past = [];
    this.#future = [];
    this.dispatchEvent(new Event('open'));
    this.#changed();
  }

  /** @param {string} text */
  type(text) {
    if (text === this.text) return;
    this.text = text;
    this.#changed();
  }

  /**
   * Takes a new run. What was typed while it was being made stays as a draft.
   * @param {Show} show
   * @param {{from: string, position: number, acted: boolean}} asked The text that was sent, and where the old run stood.
   */
  ran(show, { from, position, acted }) {
    if (this.show && show.text !== this.show.text) {
      this.#past = [...this.#past.slice(1 - MOST_REVISIONS), { text: this.show.text, show: this.show, position, acted: this.acted }];
      this.#future = [];
    }
    if (this.text === from) this.text = show.text;
    this.show = show;
    this.acted ||= acted;
    this.#changed();
  }

  /**
   * Takes back the draft, or else the last change. It returns the position at which that was left.
   * @param {number} position
   */
  undo(position) {
    const { show, acted } = this;
    return this.#travel(show && this.draft ? { text: show.text, show, position, acted } : this.#past.pop(), this.#future, position);
  }

  /** @param {number} position */
  redo(position) {
    return this.#travel(this.#future.pop(), this.#past, position);
  }

  /**
   * @param {Revision | undefined} to
   * @param {Revision[]} wayBack
   * @param {number} position
   */
  #travel(to, wayBack, position) {
    if (!to) return undefined;
    const { text, show, acted } = this;
    // Undoing a draft needs no revision to return to.
    if (wayBack === this.#future || to.show !== show || this.draft) wayBack.push({ text, show, position, acted });
    ({ text: this.text, show: this.show, acted: this.acted } = to);
    this.#changed();
    return to.position;
  }

  #changed() {
    this.dispatchEvent(new Event('change'));
  }
}
