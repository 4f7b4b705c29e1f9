// The head of a run: its version and its settings. They show what the text says, and a change is an edit of the text.

import { html } from './dom.js';

/** @import {Show} from './types.js' */
/** @import {Host} from './viewer.js' */

/**
 * A replay and an embedded lesson have no versions to offer, and only show them.
 * @param {Show} show
 * @param {number} side
 * @param {Host} [host]
 */
export function sideControls(show, side, host) {
  const { kafka } = show.runs[side], words = show.sides?.[side].settings.join(' ') ?? '';
  if (!host?.versions) return { version: html('span', { class: 'version' }, `Kafka ${kafka}`), settings: !!words && html('p', { class: 'side-settings' }, words) };
  const version = html('select', { class: 'version', 'aria-label': 'Kafka version' },
    ...[...new Set([...host.versions, kafka])].map(v => html('option', { value: v }, `Kafka ${v}`)));
  version.value = kafka;
  version.onchange = () => host.edit({ side, kafka: version.value });

  const field = html('textarea', { class: 'settings', rows: 1, 'aria-label': 'Settings for this run', placeholder: 'setting=value', spellcheck: 'false', autocapitalize: 'off' }, words);
  // The frame repeats the words, unseen, so that it grows until no value is cut off.
  const settings = html('div', { class: 'side-settings', 'data-words': words }, field);
  let sent = words;
  field.oninput = () => { settings.dataset.words = field.value; };
  field.onchange = () => {
    if (field.value !== sent) host.edit({ side, settings: (sent = field.value).replaceAll('\n', ' ') });
  };
  field.onkeydown = event => {
    if (event.key !== 'Enter') return;
    event.preventDefault();
    field.dispatchEvent(new Event('change'));
  };
  return { version, settings };
}
