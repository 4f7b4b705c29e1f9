// The Scenario tab: edits, saves and opens the document's text. Files stay in the browser, and only their text goes to the engine.

import { MOST_BYTES, toBase64 } from './address.js';
import { post } from './api.js';
import { button, byId, html, part } from './dom.js';
import { notify } from './notice.js';

/** @import {Problem} from './types.js' */
/** @import {Workshop} from './workshop.js' */

/**
 * @param {string} name
 * @param {string} text
 */
export function save(name, text) {
  const href = URL.createObjectURL(new Blob([text.replace(/\n?$/, '\n')], { type: 'text/plain' }));
  html('a', { href, download: `${name}.isr` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}

/** @param {Workshop} workshop */
export function wireEditor(workshop) {
  const { doc, viewer } = workshop, file = byId('file', HTMLInputElement);
  /** It is loaded when it is first wanted. @type {Promise<ReturnType<typeof import('./code.js').createEditor>> | undefined} */
  let editor;

  /** @param {boolean} on */
  const editing = async on => {
    part('code').hidden = button('run').hidden = button('cancel').hidden = !on;
    part('lines').hidden = button('edit').hidden = on;
    if (!on) return undefined;
    editor ??= import('./code.js').then(({ createEditor }) => {
      const made = createEditor(part('code'), { typed: text => doc.type(text), run: () => button('run').click() });
      made.open(doc.text);
      return made;
    });
    return editor;
  };

  doc.addEventListener('open', () => {
    editor?.then(made => made.open(doc.text));
    editing(doc.draft);
  });
  doc.addEventListener('change', () => {
    editor?.then(made => made.set(doc.text));
    part('unrun').hidden = !doc.draft;
    button('cancel').disabled = !doc.show;
  });

  button('edit').onclick = async () => {
    viewer.player.pause();
    (await editing(true))?.focus();
  };
  const close = () => {
    editing(false);
    button('edit').focus();
  };
  button('cancel').onclick = close;
  button('run').onclick = async () => await workshop.run() && !doc.draft && close();
  // A draft runs first, so that the file gives what is on the screen. One with mistakes is saved as it is.
  button('save').onclick = () => workshop.run().then(() => save(doc.name, doc.text));

  button('load').onclick = () => file.click();
  file.onchange = async () => {
    const chosen = file.files?.[0];
    if (!chosen) return;
    // A request carries three bytes in four.
    const most = MOST_BYTES * 3 / 4 - 1024, data = chosen.size <= most && toBase64(new Uint8Array(await chosen.arrayBuffer()));
    file.value = '';
    /** @type {{text: string} | {mistakes: Problem[]}} */
    const answer = data === false ? { mistakes: [{ line: 0, text: `the page opens files of up to ${most >> 10} KiB` }] } : await post('api/decode', { data });
    if ('text' in answer) await workshop.openText(chosen.name.replace(/\.(isr|txt)$/i, ''), answer.text);
    else notify(`${chosen.name} was not opened: ${answer.mistakes[0].text}`, undefined, 'bad');
  };
}
