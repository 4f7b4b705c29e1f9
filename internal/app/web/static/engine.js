// The engine of a static site, which runs in a worker so that the page stays responsive.

const script = document.querySelector('meta[name="isrsim-worker"]')?.getAttribute('content');

/** Whether this page is a static site. */
export const hasWorker = Boolean(script);

/** Go cannot interrupt itself in WebAssembly, so the page keeps the time limit. */
const limitSeconds = 60;

/** @typedef {{body: string} | {failure: string}} Answer */

/** @type {Promise<Worker> | undefined} */
let started;
/** The worker has one thread, so it is given one request at a time. */
let queue = Promise.resolve();

/**
 * @param {Worker} worker
 * @returns {Promise<Answer>}
 */
function nextAnswer(worker) {
  return new Promise(resolve => {
    worker.onmessage = event => resolve(event.data);
    worker.onerror = event => resolve({ failure: event.message || `${script} did not load` });
  });
}

async function start() {
  if (location.protocol === 'file:') throw new Error('A browser runs no worker from a file. Put this folder on a web server, or use isrsim ui.');
  const worker = new Worker(script ?? ''), answer = await nextAnswer(worker);
  if (!('failure' in answer)) return worker;
  worker.terminate();
  throw new Error(`The engine could not start: ${answer.failure}.`);
}

/**
 * @param {string} route
 * @param {string} [body]
 */
async function exchange(route, body) {
  const starting = started ??= start();
  starting.catch(() => { started = undefined; }); // the next request tries again
  const worker = await starting;
  let timer;
  /** @type {Promise<Answer>} */
  const late = new Promise(resolve => {
    timer = setTimeout(() => resolve({ failure: `it has taken ${limitSeconds} s. The command isrsim has no such limit` }), limitSeconds * 1000);
  });
  worker.postMessage({ route, body });
  const answer = await Promise.race([nextAnswer(worker), late]);
  clearTimeout(timer);
  if (!('failure' in answer)) return new Response(answer.body);
  worker.terminate();
  started = undefined;
  throw new Error(`The engine stopped: ${answer.failure}.`);
}

/**
 * Sends a request to the worker, as fetch would to a server.
 * @param {string} route
 * @param {string} [body] JSON, which makes it a POST
 * @returns {Promise<Response>}
 */
export function askWorker(route, body) {
  const response = queue.then(() => exchange(route, body));
  queue = response.then(() => {}, () => {});
  return response;
}
