// Drives the static site, from a plain file host that knows nothing of isrsim.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { after, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { drawn, isrsim, launch } from './harness.js';

/** @import {AddressInfo} from 'node:net' */
/** @import {Page} from 'playwright-core' */
/** @import {Catalog} from '../static/types.js' */

const folder = process.env.ISRSIM_SITE ?? assert.fail('name the folder that isrsim-site wrote in ISRSIM_SITE');
const base = '/course/kafka/';
/** @type {Record<string, string>} */
const types = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css' }; // it does not know .wasm

/** What the host was asked for and does not have. @type {string[]} */
const strays = [];
let blog = '', engineIsMissing = false;
const host = createServer((request, response) => {
  const { method, url = '' } = request, file = path.join(folder, url.slice(base.length) || 'index.html');
  if (url === '/blog') return response.setHeader('Content-Type', 'text/html').end(blog);
  if (engineIsMissing && url.endsWith('.wasm')) return response.end('an error page');
  if (method !== 'GET' || !url.startsWith(base) || !existsSync(file)) {
    strays.push(`${method} ${url}`);
    return response.writeHead(404).end();
  }
  return response.setHeader('Content-Type', types[path.extname(file)] ?? 'application/octet-stream').end(readFileSync(file));
}).listen(0, '127.0.0.1');
await once(host, 'listening');
const origin = `http://127.0.0.1:${/** @type {AddressInfo} */ (host.address()).port}`, site = origin + base;

const rig = await launch();
after(async () => {
  await rig.close();
  host.close();
});

/**
 * @param {string} url
 * @param {(page: Page) => Promise<void>} steps
 */
async function visit(url, steps) {
  await rig.visit(url, steps);
  assert.deepEqual(strays, [], 'nothing leaves the browser');
}

test('the site is at most 5 MB gzipped', () => {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter(entry => entry.isFile());
  const bytes = files.reduce((sum, entry) => sum + gzipSync(readFileSync(path.join(entry.parentPath, entry.name))).length, 0);
  assert.ok(bytes <= 5e6, `it is ${bytes} bytes`);
});

test('the worker gives every lesson as the server does, and refuses what it refuses', () => visit(site, async page => {
  /** @type {(request: object) => Promise<unknown>} */
  const ask = request => page.evaluate(async ([api, request]) => JSON.stringify(await (await import(api)).post('api/show', request)),
    /** @type {const} */ ([`${site}api.js`, request])).then(JSON.parse);
  const { lessons } = /** @type {Catalog} */ (await (await fetch(`${rig.address}api/catalog`)).json());
  for (const { text, variants } of [...lessons, { text: 'cluster brokers=three', variants: [''] }]) {
    const served = await fetch(`${rig.address}api/show`, { method: 'POST', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify({ text, variants }) });
    assert.deepEqual(await ask({ text, variants }), await served.json());
  }
  assert.match(JSON.stringify(await ask({ text: '#'.repeat(600_000) })), /up to 512 KiB/);
}));

test('the sandbox and side by side work, and a blog can embed what is on the screen', () => visit(`${site}#sandbox`, async page => {
  await page.click('[data-acks="all"]');
  await page.waitForSelector('body:not(.busy) #undo:enabled');
  await page.click('#compare');
  await page.locator('.pane').nth(1).waitFor();
  await page.locator('#scrub').press('End');
  assert.match(await drawn(page, '[data-broker="3"]'), /LEO 1/);
  await page.click('#share');
  await page.waitForSelector('#share-dialog[open]');
  blog = `<!doctype html><meta charset="utf-8"><title>A blog</title><link rel="icon" href="data:,">${await page.inputValue('#share-frame')}`;

  await page.goto(`${origin}/blog`);
  const frame = page.frameLocator('iframe');
  await frame.locator('.pane').nth(1).locator('[data-broker="3"]', { hasText: 'LEO 1' }).waitFor();
  assert.equal(await frame.locator('#operator').isVisible(), false);
}));

test('a paste gets the answers of the command, and its scenario can be watched', () => visit(site, async page => {
  await page.click('#operator');
  await page.click('text=Try an example');
  await page.waitForSelector('#operator-answer pre');
  const input = await page.inputValue('#operator-dialog [name=text]');
  /** @type {(...args: string[]) => string} */
  const command = (...args) => {
    try {
      return execFileSync(isrsim, [...args, '-'], { input, encoding: 'utf8' });
    } catch (error) {
      return /** @type {{stdout: string}} */ (error).stdout; // a finding exits with 1
    }
  };
  /** @param {string[]} args */
  const assertAnswerOf = async (...args) => {
    const [headline, text] = [await page.textContent('#operator-answer h3'), await page.textContent('#operator-answer pre')];
    const words = (/** @type {string} */ all) => all.replaceAll('stdin', 'paste').split(/\s+/).join(' ').trim();
    assert.equal(words(args[0] === 'doctor' ? `${text}` : `${headline}\n${text}`), words(command(...args)));
  };
  await assertAnswerOf('doctor');
  assert.match(await drawn(page, '#operator-answer .map'), /orders-0/);

  await page.selectOption('#operator-dialog [name=question]', 'stop');
  assert.equal(await page.textContent('#operator-answer'), '', 'no answer stays beside another question');
  await page.fill('#operator-dialog [name=brokers]', '<b>9</b>');
  await page.keyboard.press('Enter');
  assert.match(await page.textContent('#operator-answer .mistake') ?? '', /<b>9<\/b>/);
  await page.fill('#operator-dialog [name=brokers]', '2');
  await page.keyboard.press('Enter');
  await page.waitForSelector('#operator-answer h3.no');
  await assertAnswerOf('check', '--stop', '2');

  await page.click('text=Watch it in the simulator');
  await page.waitForSelector('#operator-dialog', { state: 'hidden' });
  await page.waitForFunction(() => location.hash.startsWith('#file') && !document.body.classList.contains('busy'));
  assert.equal(await page.isVisible('#problem'), false);
}));

test('a host that spoils the engine gets a message that says so', () => visit(site, async page => {
  engineIsMissing = true;
  await page.reload();
  assert.match(await page.textContent('#problem:not([hidden])') ?? '', /The engine could not start/);
  engineIsMissing = false;
}));
