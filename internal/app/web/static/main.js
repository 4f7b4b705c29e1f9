// Starts the page: as a replay if the file has one in it, and otherwise with its server.

import { fetchCatalog } from './api.js';
import { wireChallenge } from './challenge.js';
import { button, byId } from './dom.js';
import { save, wireEditor } from './editor.js';
import { wireKeys } from './keys.js';
import { wireOperator } from './operator.js';
import { wireShare } from './share.js';
import { Viewer, beginning, entitle, report } from './viewer.js';
import { Workshop } from './workshop.js';

/** @import {Show} from './types.js' */

const viewer = new Viewer();
const help = byId('help-dialog', HTMLDialogElement);
button('help').onclick = () => help.showModal();

wireKeys(viewer);

const replay = document.getElementById('replay');
if (replay) {
  /** @type {Show} */
  const show = JSON.parse(replay.textContent ?? '');
  document.body.classList.add('replay');
  entitle(show.title);
  button('save').onclick = () => save('scenario', show.text);
  viewer.load(show, beginning);
} else {
  try {
    const workshop = new Workshop(viewer, await fetchCatalog());
    wireEditor(workshop);
    wireShare(workshop);
    wireChallenge(workshop);
    wireOperator((name, text) => workshop.openText(name, text));
    await workshop.navigation.follow();
  } catch (error) {
    report([{ line: 0, text: `The page could not start. ${error instanceof Error ? error.message : error}` }]);
  }
}
