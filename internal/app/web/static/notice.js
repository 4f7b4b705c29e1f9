// One line above the picture that says what the page has just done, and may offer a next step.

import { html, part } from './dom.js';

/**
 * Shows a notice in place of the last, or with no words clears it.
 * @param {string} [words]
 * @param {{label: string, act: () => unknown}} [offer]
 * @param {'bad'} [tone]
 */
export function notify(words, offer, tone) {
  const notice = part('notice'), close = html('button', { class: 'quiet', 'aria-label': 'Dismiss' }, '✕');
  const step = offer ? [Object.assign(html('button', {}, offer.label), { onclick: offer.act })] : [];
  close.onclick = () => notify();
  notice.hidden = !words;
  notice.className = `row ${tone ?? ''}`;
  notice.replaceChildren(...(words ? [html('span', {}, words), ...step, close] : []));
}
