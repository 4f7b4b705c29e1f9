// Starts the page: as a replay if the file has one in it, and otherwise with its server.

import { fetchCatalog } from './api.js';
import { button, byId, part } from './dom.js';
import { wireEditor } from './editor.js';
import { Viewer, beginning, entitle, report } from './viewer.js';
import { Workshop } from './workshop.js';

/** @import {Show} from './types.js' */

const viewer = new Viewer();
const help = byId('help-dialog', HTMLDialogElement);
button('help').onclick = () => help.showModal();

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
  u: () => button('undo').click(),
  '/': () => part('command').focus(),
  '?': () => help.showModal(),
};

addEventListener('keydown', event => {
  const { target, key } = event, action = keys[key.length === 1 ? key.toLowerCase() : key];
  // A control keeps the keys that it uses itself.
  const taken = target instanceof Element && target.closest(`dialog, [role=menu], select, textarea, input:not([type=range])${key === ' ' ? ', button' : ''}`);
  if (!action || taken || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});

const replay = document.getElementById('replay');
if (replay) {
  /** @type {Show} */
  const show = JSON.parse(replay.textContent ?? '');
  document.body.classList.add('replay');
  entitle(show.title, 'scenario');
  wireEditor(viewer);
  viewer.load(show, beginning);
} else {
  try {
    const workshop = new Workshop(viewer, await fetchCatalog());
    wireEditor(viewer, workshop);
    await workshop.route();
  } catch (error) {
    report([{ line: 0, text: `The page could not start. Is isrsim ui running? ${error}` }]);
    throw error;
  }
}
