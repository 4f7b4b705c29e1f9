// Shares what is on the screen: as a link, as a frame for another page, and from such a frame as a link out.

import { toFragment } from './address.js';
import { button, byId, html, part } from './dom.js';
import { hasWorker } from './engine.js';

/** @import {Workshop} from './workshop.js' */

/** Mail and chat programs begin to cut links at about this length. */
const LONG_LINK = 2000;

/** @param {Workshop} workshop */
export function wireShare(workshop) {
  const link = byId('share-link', HTMLTextAreaElement), frame = byId('share-frame', HTMLTextAreaElement), out = byId('out', HTMLAnchorElement);
  /** @param {boolean} embed */
  const address = async embed => new URL(await toFragment({ ...workshop.place, embed }), location.href).href;

  button('share').onclick = async () => {
    workshop.viewer.player.pause();
    await workshop.run();
    link.value = await address(false);
    const element = html('iframe', { src: await address(true), title: document.title, width: '100%', height: 640, loading: 'lazy' });
    frame.value = new XMLSerializer().serializeToString(element).replace(/ xmlns="[^"]*"/, '');
    part('share-status').textContent = link.value.length > LONG_LINK ? `The link has ${link.value.length.toLocaleString('en')} characters, and some programs will cut it. A saved file is safer.` : '';
    part('share-local').hidden = hasWorker;
    byId('share-dialog', HTMLDialogElement).showModal();
    button('copy-share-link').focus();
  };
  for (const field of [link, frame]) {
    button(`copy-${field.id}`).onclick = async () => {
      field.select();
      try {
        await navigator.clipboard.writeText(field.value);
        part('share-status').textContent = 'Copied.';
      } catch {
        part('share-status').textContent = 'The browser did not let the page copy it. It is selected, so copy it yourself.';
      }
    };
  }

  // The link out is brought up to date just before it can be followed.
  out.href = location.href.replace(/embed(=1)?&?/, '');
  out.onpointerenter = out.onfocus = async () => { out.href = await address(false); };
}
