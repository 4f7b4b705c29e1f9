// Starts isrsim ui and Chromium for the tests, and fails a test on any error in the page.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { chromium } from 'playwright-core';

/** @import {Page} from 'playwright-core' */

/** The command under test, which internal/app/web/ci builds. */
export const isrsim = process.env.ISRSIM ?? 'isrsim';

function findChromium() {
  const folders = (process.env.PATH ?? '').split(path.delimiter);
  const found = process.env.CHROMIUM ??
    ['chromium', 'chromium-browser', 'google-chrome'].flatMap(name => folders.map(folder => path.join(folder, name))).find(existsSync);
  assert.ok(found, 'put chromium on PATH, or name it in CHROMIUM');
  return found;
}

export async function launch() {
  const browser = await chromium.launch({ executablePath: findChromium(), args: ['--disable-gpu', '--disable-quic'] });
  const server = spawn(isrsim, ['ui', '--listen', '127.0.0.1:0'], { stdio: ['ignore', 'pipe', 'inherit'] });
  const [greeting] = await once(server.stdout, 'data');
  const address = /http:\S+/.exec(String(greeting))?.[0] ?? assert.fail(`no address in ${greeting}`);

  return {
    address,
    /**
     * Runs steps on a new page, which may ask for nothing but its own address.
     * @param {string} url
     * @param {(page: Page) => Promise<void>} steps
     */
    async visit(url, steps) {
      const page = await browser.newPage({ viewport: { width: 1280, height: 720 }, reducedMotion: 'reduce' });
      const own = url.startsWith('file:') ? url : address;
      /** @type {string[]} */
      const errors = [];
      page.setDefaultTimeout(60_000);
      page.on('console', message => ['error', 'warning'].includes(message.type()) && errors.push(message.text()));
      page.on('pageerror', error => errors.push(String(error.stack)));
      page.on('request', request => request.url().startsWith(own) || /^(data|blob):/.test(request.url()) || errors.push(`asked for ${request.url()}`));
      try {
        await page.goto(url);
        await page.waitForSelector('.stage .box');
        await steps(page);
      } finally {
        await page.close();
        assert.deepEqual(errors, []);
      }
    },
    async close() {
      server.kill();
      await browser.close();
    },
  };
}

/**
 * Does something that has the server run a scenario, and waits until the page has taken the answer.
 * @param {Page} page
 * @param {() => Promise<unknown>} action
 */
export async function served(page, action) {
  await Promise.all([page.waitForResponse(/api\/show$/), action()]);
  await page.waitForFunction(() => !document.body.classList.contains('busy'));
}

/**
 * Goes to the next caption without waiting for the way there to be played.
 * @param {Page} page
 */
export function skip(page) {
  return page.evaluate(() => {
    for (const key of ['n', 'n']) document.body.dispatchEvent(new KeyboardEvent('keydown', { key, bubbles: true }));
  });
}

/**
 * Returns all the words that are drawn in part of the page.
 * @param {Page} page
 * @param {string} selector
 */
export function drawn(page, selector) {
  return page.locator(selector).first().evaluate(root => {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT), words = [];
    while (walker.nextNode()) {
      if (walker.currentNode.parentElement?.tagName !== 'title') words.push(walker.currentNode.textContent);
    }
    return words.join(' ');
  });
}
