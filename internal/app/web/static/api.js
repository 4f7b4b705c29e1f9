// Asks the engine: isrsim ui over HTTP, or on a static site the same routes in a worker.

import { askWorker, hasWorker } from './engine.js';

/** @import {Catalog, Problem, Show, ShowRequest} from './types.js' */

/**
 * @param {string} route
 * @param {string} [body] JSON, which makes it a POST
 * @returns {Promise<Response>}
 */
async function send(route, body) {
  if (hasWorker) return askWorker(route, body);
  try {
    return await fetch(route, body === undefined ? {} : { method: 'POST', headers: { 'Content-Type': 'application/json' }, body });
  } catch (cause) {
    throw new Error('The server does not answer. Start isrsim ui again: this page keeps your scenario.', { cause });
  }
}

/** @returns {Promise<Catalog>} */
export async function fetchCatalog() {
  return (await send('api/catalog')).json();
}

/**
 * Returns a route's answer. Whatever goes wrong comes back as a mistake.
 * @template T
 * @param {string} route such as api/show
 * @param {unknown} request
 * @returns {Promise<T | {mistakes: Problem[]}>}
 */
export async function post(route, request) {
  try {
    const response = await send(route, JSON.stringify(request));
    return response.ok ? await response.json() : { mistakes: [{ line: 0, text: await response.text() }] };
  } catch (error) {
    return { mistakes: [{ line: 0, text: error instanceof Error ? error.message : String(error) }] };
  }
}

/**
 * Has the engine run a scenario.
 * @param {ShowRequest} request
 * @returns {Promise<Show | {mistakes: Problem[]}>}
 */
export function fetchShow(request) {
  return post('api/show', request);
}
