// Writes a place as the fragment of an address, and reads it back. A fragment is never sent to a server.

/** @import {Moment} from './moment.js' */

/**
 * All that is needed to show the same thing again.
 * @typedef {object} Place
 * @property {string} route An entry of the catalog, such as lesson/acks, or "file".
 * @property {string} [name] Of a file.
 * @property {string} [text] What ran, if that is not the entry's own text.
 * @property {string} [draft] What has been typed since.
 * @property {Moment} [at]
 * @property {string} [partition]
 * @property {boolean} [map]
 * @property {boolean} [acted]
 * @property {boolean} [embed]
 */

/** The engine takes no more. */
export const MOST_BYTES = 512 << 10;
const TOO_LARGE = `This link holds more than the ${MOST_BYTES >> 10} KiB of scenario that the page takes.`;
const DAMAGED = 'This link is damaged: it may have been cut short when it was copied. Ask for it again, or for the saved file.';

/** The last texts that were packed, since the moment changes far more often. @type {Map<string, string>} */
const packed = new Map();

/** @param {string} text */
async function pack(text) {
  let base64 = packed.get(text);
  if (!base64) {
    const bytes = new Uint8Array(await new Response(new Blob([text]).stream().pipeThrough(new CompressionStream('deflate'))).arrayBuffer());
    base64 = toBase64(bytes).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
    if (packed.size > 4) packed.clear();
    packed.set(text, base64);
  }
  return base64;
}

/** @param {Uint8Array} bytes */
export const toBase64 = bytes => btoa(Array.from(bytes, byte => String.fromCharCode(byte)).join(''));

/** @param {string | null} base64 */
async function unpack(base64) {
  if (base64 === null) return undefined;
  const pieces = [];
  let size = 0;
  try {
    const bytes = Uint8Array.from(atob(base64.replaceAll('-', '+').replaceAll('_', '/')), letter => letter.charCodeAt(0));
    const reader = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate')).getReader();
    for (let piece; size <= MOST_BYTES && (piece = (await reader.read()).value); size += piece.length) pieces.push(piece);
  } catch (cause) {
    throw new Error(DAMAGED, { cause });
  }
  if (size > MOST_BYTES) throw new Error(TOO_LARGE);
  return new Blob(pieces).text();
}

/**
 * The text comes last, so that its checksum tells of any link that was cut short.
 * @param {Place} place
 */
export async function toFragment({ route, name, text, draft, at, partition, map, acted, embed }) {
  const fields = new URLSearchParams();
  if (embed) fields.set('embed', '1');
  if (name) fields.set('name', name);
  if (at) fields.set('at', String(Number((at.line + Math.min(at.share, 0.9999999)).toFixed(7))));
  if (partition) fields.set('partition', partition);
  if (map) fields.set('map', '1');
  if (acted) fields.set('acted', '1');
  if (draft !== undefined) fields.set('draft', await pack(draft));
  if (text !== undefined) fields.set('text', await pack(text));
  return `#${route}${fields.size ? `?${fields}` : ''}`;
}

/**
 * It throws an error whose message is for the user.
 * @param {string} fragment
 * @returns {Promise<Place>}
 */
export async function fromFragment(fragment) {
  const [route, query] = fragment.slice(1).split('?'), fields = new URLSearchParams(query), at = Number(fields.get('at') ?? 0);
  const [text, draft] = [await unpack(fields.get('text')), await unpack(fields.get('draft'))];
  if (!(at >= 0 && at < Infinity) || (fields.has('acted') || route === 'file') && (text ?? draft) === undefined) throw new Error(DAMAGED);
  return {
    route, text, draft, name: fields.get('name') ?? undefined, partition: fields.get('partition') ?? undefined,
    at: at ? { line: Math.floor(at), share: at % 1 } : undefined, map: fields.has('map'), acted: fields.has('acted'), embed: fields.has('embed'),
  };
}
