// Edits, saves and opens the scenario's text. Files stay in the browser, and only their text goes to the server.

import { button, byId, html, part } from './dom.js';

/** @import {Viewer} from './viewer.js' */
/** @import {Workshop} from './workshop.js' */

/**
 * @param {Viewer} viewer
 * @param {Workshop} [workshop] A replay has none, and can only save.
 */
export function wireEditor(viewer, workshop) {
  const editor = byId('editor', HTMLTextAreaElement), file = byId('file', HTMLInputElement);
  /** @param {boolean} on */
  const editing = on => {
    editor.hidden = button('run').hidden = button('cancel').hidden = !on;
    part('lines').hidden = button('edit').hidden = on;
    (on ? editor : button('edit')).focus();
  };

  button('save').onclick = () => {
    // The file is the scenario alone, so it says what the page had on top of it.
    const variants = viewer.show?.variants.filter(Boolean) ?? [];
    const text = editor.hidden ? viewer.show?.text ?? '' : editor.value;
    const note = variants.length && !/^# compare:/m.test(text) ? `# compare: ${viewer.show?.variants.join(' | ')}\n` : '';
    const href = URL.createObjectURL(new Blob([text.replace(/\n?$/, '\n'), note], { type: 'text/plain' }));
    html('a', { href, download: `${part('title').dataset.name ?? 'scenario'}.isr` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 10_000);
  };
  if (!workshop) return;

  button('edit').onclick = () => {
    viewer.player.pause();
    editor.value = viewer.show?.text ?? '';
    editing(true);
  };
  button('cancel').onclick = () => editing(false);
  button('run').onclick = async () => editing(!await workshop.edit(editor.value));
  editor.onkeydown = event => {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) button('run').click();
  };
  button('load').onclick = () => file.click();
  file.onchange = async () => {
    const chosen = file.files?.[0];
    if (!chosen) return;
    const name = chosen.name.replace(/\.isr$/, ''), text = await chosen.text();
    const variants = /^# compare:(.*)$/m.exec(text)?.[1].split('|').map(side => side.trim()) ?? [''];
    file.value = '';
    // A file with a mistake goes to the editor, where it can be mended.
    editor.value = text;
    editing(!await workshop.open({ name, title: name, text, variants }));
  };
}
