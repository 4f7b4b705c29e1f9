// Starts isrsim ui and a browser for the tests, and fails a test on any error in the page.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium, firefox } from 'playwright-core';

/** @import {Page} from 'playwright-core' */

/** The command under test, which internal/app/web/ci builds. */
export const isrsim = process.env.ISRSIM ?? 'isrsim';

/**
 * Returns the program that a variable names, or else the first of some names that is on PATH.
 * @param {string} variable
 * @param {string[]} names
 */
function find(variable, names) {
  const folders = (process.env.PATH ?? '').split(path.delimiter);
  const found = process.env[variable] ?? names.flatMap(name => folders.map(folder => path.join(folder, name))).find(existsSync);
  return found ?? assert.fail(`put ${names[0]} on PATH, or name it in ${variable}`);
}

/** The browser to test in: chromium or firefox. */
export const browserName = process.env.ISRSIM_BROWSER ?? 'chromium';

const downloadsPath = mkdtempSync(path.join(tmpdir(), 'isrsim-'));
const patience = 60_000;

function launchBrowser() {
  if (browserName === 'firefox') {
    // This channel drives Mozilla's own build. From 1.65 Playwright sends it a command that Firefox ESR lacks, hence the pin.
    return firefox.launch({
      channel: 'moz-firefox', executablePath: find('FIREFOX', ['firefox', 'firefox-esr']), downloadsPath,
      firefoxUserPrefs: { 'ui.prefersReducedMotion': 1, 'browser.download.folderList': 2, 'browser.download.dir': downloadsPath },
    });
  }
  assert.equal(browserName, 'chromium', 'ISRSIM_BROWSER is chromium or firefox');
  return chromium.launch({ executablePath: find('CHROMIUM', ['chromium', 'chromium-browser', 'google-chrome']), args: ['--disable-gpu', '--disable-quic'] });
}

export async function launch() {
  const browser = await launchBrowser();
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
      const own = url.startsWith('file:') ? url : new URL(url).origin;
      /** @type {string[]} */
      const errors = [];
      page.setDefaultTimeout(patience);
      page.on('console', message => ['error', 'warning'].includes(message.type()) && errors.push(message.text()));
      page.on('pageerror', error => errors.push(String(error.stack)));
      page.on('request', request => request.url().startsWith(own) || /^(data|blob):/.test(request.url()) || errors.push(`asked for ${request.url()}`));
      try {
        await page.goto(url);
        await page.waitForSelector('.stage .box, body > main .map');
        await steps(page);
      } finally {
        await page.close();
        assert.deepEqual(errors, []);
      }
    },
    async close() {
      server.kill();
      await browser.close();
      rmSync(downloadsPath, { recursive: true, force: true });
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
 * Does something that saves a file, and returns the file.
 * @param {Page} page
 * @param {() => Promise<unknown>} action
 * @returns {Promise<{name: string, text: string}>}
 */
export async function saved(page, action) {
  if (browserName === 'chromium') {
    const [download] = await Promise.all([page.waitForEvent('download'), action()]);
    return { name: download.suggestedFilename(), text: readFileSync(await download.path(), 'utf8') };
  }
  // Firefox reports no download of a blob, so the folder is watched.
  await action();
  for (const end = Date.now() + patience; Date.now() < end; await sleep(20)) {
    const [name, ...parts] = readdirSync(downloadsPath), file = path.join(downloadsPath, name ?? '');
    if (!name || parts.length || name.endsWith('.part') || !statSync(file, { throwIfNoEntry: false })?.size) continue;
    const text = readFileSync(file, 'utf8');
    rmSync(file);
    return { name, text };
  }
  return assert.fail('nothing was saved');
}

/**
 * Pastes a text into the editor, after a key that selects its place. In Firefox, Playwright's insertText edits the DOM as no user can.
 * @param {Page} page
 * @param {string} key
 * @param {string} text
 */
export async function paste(page, key, text) {
  await page.press('#editor', key);
  await page.locator('#editor').evaluate((editor, text) => {
    const value = new DataTransfer();
    value.setData('text/plain', text);
    editor.dispatchEvent(Object.defineProperty(new Event('paste', { bubbles: true, cancelable: true }), 'clipboardData', { value }));
  }, text);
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
