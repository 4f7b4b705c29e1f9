// Talks to isrsim ui.

/** @import {Catalog, Problem, Show, ShowRequest} from './types.js' */

/** @returns {Promise<Catalog>} */
export async function fetchCatalog() {
  return (await fetch('api/catalog')).json();
}

/**
 * Has the server run a scenario.
 * @param {ShowRequest} request
 * @returns {Promise<Show | {mistakes: Problem[]}>}
 */
export async function fetchShow(request) {
  try {
    const response = await fetch('api/show', { method: 'POST', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(request) });
    return response.ok ? await response.json() : { mistakes: [{ line: 0, text: await response.text() }] };
  } catch {
    return { mistakes: [{ line: 0, text: 'The server does not answer. Start isrsim ui again: this page keeps your scenario.' }] };
  }
}
