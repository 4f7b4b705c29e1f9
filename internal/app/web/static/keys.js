// The page's keys. A presenter's work wherever the focus was left, and a control keeps only those that it needs.

import { button, part } from './dom.js';

/** @import {Viewer} from './viewer.js' */

const TYPING = 'textarea, input:not([type=range], [type=checkbox], [type=radio]), #code';

/** @param {Viewer} viewer */
export function wireKeys(viewer) {
  /** @type {Record<string, () => void>} */
  const keys = {
    ' ': () => viewer.toggle(),
    ArrowRight: () => viewer.step(1),
    ArrowLeft: () => viewer.step(-1),
    n: () => viewer.next(),
    PageDown: () => viewer.next(),
    b: () => viewer.back(),
    PageUp: () => viewer.back(),
    Home: () => viewer.player.seek(0),
    End: () => viewer.player.seek(Infinity),
    Escape: () => viewer.panel.reveal(false),
    u: () => button('undo').click(),
    r: () => button('redo').click(),
    '/': () => part('command').focus(),
    '?': () => button('help').click(),
  };

  /** The control that Tab has reached and that has not been used yet. Space presses only that. @type {Element | null} */
  let reached = null;
  addEventListener('keyup', ({ key }) => { if (key === 'Tab') reached = document.activeElement; });
  for (const use of ['click', 'change']) addEventListener(use, () => { reached = null; });

  addEventListener('keydown', event => {
    const { target } = event, key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (!(target instanceof Element) || !Object.hasOwn(keys, key) || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    if (target.closest('dialog, [role=menu]') || document.body.classList.contains('unrun')) return;
    if (target.closest(TYPING)) {
      if (key === 'Escape') /** @type {HTMLElement} */ (target.shadowRoot?.activeElement ?? target).blur();
      return;
    }
    if (key === ' ' && target === reached && target.matches('button, select, summary, input:not([type=range])')) return;
    event.preventDefault();
    keys[key]();
  });
}
