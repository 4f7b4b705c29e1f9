// The text is the only truth: what the controls do to it, and that the address, a saved file and the picture all follow it.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { after, test } from 'node:test';
import { deflateSync } from 'node:zlib';
import { drawn, isrsim, launch, paste, saved, served, skip } from './harness.js';

/** @import {Page} from 'playwright-core' */

const rig = await launch();
after(() => rig.close());

/** @param {Page} page */
const ran = async page => (await page.locator('#lines li').allTextContents()).join('\n');
/** @param {Page} page */
const typed = async page => (await page.waitForSelector('#editor'), (await page.locator('.cm-line').allTextContents()).join('\n'));
/** @param {Page} page */
const idle = page => page.waitForFunction(() => document.querySelector('#title')?.textContent && !document.body.classList.contains('busy'));
/** @param {Page} page */
const toEnd = page => page.locator('#scrub').press('End');
/** @param {string} text */
const link = text => `#file?name=shared&text=${deflateSync(text).toString('base64url')}`;

/**
 * Goes to another address in the same page.
 * @param {Page} page
 * @param {string} fragment
 */
const go = (page, fragment) => served(page, () => page.evaluate(to => { location.hash = to; }, fragment));

/**
 * @param {Page} page
 * @param {string} command
 */
async function give(page, command) {
  await page.fill('#command', command);
  await served(page, () => page.keyboard.press('Enter'));
}

/** @param {Page} page */
async function showScenario(page) {
  if (!await page.isVisible('#panel')) await page.click('#toggle-panel');
  if (!await page.isVisible('#scenario')) await page.click('#tab-scenario');
}

/** @param {Page} page */
async function save(page) {
  await showScenario(page);
  return saved(page, () => page.click('#save'));
}

/**
 * @param {Page} page
 * @param {string} text
 */
async function append(page, text) {
  await showScenario(page);
  if (await page.isVisible('#edit')) await page.click('#edit');
  await paste(page, 'ControlOrMeta+End', text);
}

/**
 * @param {Page} page
 * @param {string} name
 * @param {Buffer} buffer
 */
const openFile = (page, name, buffer) => served(page, () => page.locator('#file').evaluate((input, file) => {
  const files = new DataTransfer();
  files.items.add(new File([new Uint8Array(file.bytes)], file.name));
  Object.assign(input, { files: files.files }).dispatchEvent(new Event('change'));
}, { name, bytes: [...buffer] }));

/**
 * Returns how many records the command loses on a file.
 * @param {string} input
 */
const lostByCommand = input => Number(/(\d+) lost/.exec(spawnSync(isrsim, ['run', '-', '--quiet'], { input, encoding: 'utf8' }).stdout)?.[1]);

/** @type {(page: Page, side?: number) => Promise<number>} */
async function lostOnPage(page, side = 0) {
  await toEnd(page);
  return Number(/LOST (\d+)/.exec(await drawn(page, `.pane >> nth=${side}`))?.[1] ?? 0);
}

test('the head of a run edits the text, so a saved file gives the same result', () => rig.visit(`${rig.address}#scenario/last-replica-standing`, async page => {
  for (const [version, lost] of /** @type {const} */ ([['4.4.0', 0], ['3.9.2', 5]])) {
    await served(page, () => page.selectOption('.version', version));
    const file = await save(page);
    assert.deepEqual([await lostOnPage(page), lostByCommand(file.text), file.name], [lost, lost, 'last-replica-standing.isr']);
    assert.doesNotMatch(file.text, /# compare:/);
  }
  await served(page, () => page.click('#compare'));
  await served(page, () => page.locator('.version').last().selectOption('2.8.2'));
  assert.deepEqual((await save(page)).text.match(/# compare:.*/g), ['# compare: as written | 2.8.2']);

  // A file from a release that kept its version in a comment.
  const released = (await save(page)).text.replace(/# compare:.*\n/, '').replace(' kafka=3.9.2', '');
  await openFile(page, 'old.isr', Buffer.from(`\ufeff${released}# compare: 3.9.2\n`.replaceAll('\n', '\r\n'), 'utf16le'));
  assert.deepEqual([await lostOnPage(page), lostByCommand((await save(page)).text)], [5, 5]);

  await go(page, link('cluster metadata=kraft\ntopic t replicas=1,2 min.insync.replicas=2\nstop 2\nproduce t-0 values=a\n'));
  await served(page, () => page.selectOption('.version', '0.11.0.3'));
  assert.match(await drawn(page, '#problem'), /not made/);
  assert.equal(await page.inputValue('.version'), '4.4.0');

  await served(page, () => page.click('#compare'));
  await page.locator('.settings').last().fill('min.insync.replicas=1');
  await served(page, () => page.keyboard.press('Enter'));
  await toEnd(page);
  assert.match(await drawn(page, '.pane >> nth=0'), /min ISR 2/);
  assert.match(await drawn(page, '.pane >> nth=1'), /min ISR 1/);
}));

test('a draft is part of the document, and is never lost', () => rig.visit(`${rig.address}#sandbox`, async page => {
  await append(page, 'crush 2');
  await page.waitForSelector('.cm-lintRange-error');
  await page.click('#cancel');
  await served(page, () => page.reload());
  assert.match(await typed(page), /crush 2$/);

  await served(page, () => page.click('#sandbox'));
  await openFile(page, 'broken.isr', Buffer.from('cluster\nexplode 1\n'));
  assert.deepEqual([await page.textContent('#title'), await page.isVisible('#panes')], ['broken', false]);
  assert.match(await drawn(page, '#problem'), /Line 2: unknown command/);
  assert.deepEqual(await save(page), { name: 'broken.isr', text: 'cluster\nexplode 1\n' });
  await idle(page);

  await served(page, () => page.selectOption('#open', { label: 'Yours 1: Sandbox' }));
  assert.match(await typed(page), /crush 2$/);
  await page.press('#editor', 'ControlOrMeta+End');
  await page.keyboard.press('Shift+Home');
  await page.keyboard.type('flush 2\nproduce o');
  await page.waitForSelector('.cm-tooltip-autocomplete :text("orders-0")');
  await page.click('.cm-tooltip-autocomplete li');
  await served(page, () => page.click('[data-acks="1"]'));
  const { text } = await save(page);
  assert.match(text, /values=a acks=1 async\n.*flush 2\nproduce orders-0\n/s);
  assert.equal(await typed(page), text);

  await served(page, () => page.selectOption('#open', 'scenario/acks-0'));
  assert.doesNotMatch((await save(page)).text, /flush 2/);
}));

test('every click becomes a line that runs, and no other line goes', () => rig.visit(`${rig.address}#sandbox`, async page => {
  await page.evaluate(async () => {
    for (const pause of [0, 0, 150, 150, 150]) {
      await new Promise(resolve => setTimeout(resolve, pause));
      /** @type {HTMLElement} */ (document.querySelector('[data-acks="1"]')).click();
    }
  });
  await idle(page);
  assert.equal((await ran(page)).match(/(?<=values=)\w/g)?.join(''), 'abcde');

  await page.locator('#scrub').fill(String(Number(await page.getAttribute('#scrub', 'max')) - 100));
  await give(page, 'crash 1');
  assert.match(await drawn(page, '#notice'), /loses nothing: the followers already have/);
  assert.equal(await lostOnPage(page), 0);
  await served(page, () => page.click('#notice :text("Cut them off first")'));
  assert.ok(await lostOnPage(page) > 0);

  const text = 'topic t partitions=2 replication.factor=2\nload t rate=5\nwait 2s\nstart 1\nflush 1\n';
  await go(page, link(text));
  await give(page, 'show topics');
  assert.equal((await save(page)).text, text.replace('\n', '\nshow topics\n'));
  await toEnd(page);
  await page.click('#cluster-menu');
  await served(page, () => page.getByRole('menuitem', { name: 'Stop producing' }).click());
  assert.match((await save(page)).text, /wait 2s\nload t rate=0\nwait 1m\nstart 1\n/);
  await page.click('#undo');
  await idle(page);
  assert.doesNotMatch(await ran(page), /rate=0/);
  await page.click('#redo');
  await idle(page);
  assert.match(await ran(page), /rate=0/);
}));

test('a reload finds the moment when the browser has lost the newest address', () => rig.visit(`${rig.address}#lesson/acks`, async page => {
  const start = await page.inputValue('#scrub');
  await skip(page);
  const moment = await page.inputValue('#scrub');
  assert.notEqual(moment, start);
  await page.evaluate(() => {
    history.replaceState(null, '', '#lesson/acks');
    history.replaceState = () => {};
  });
  await served(page, () => page.reload());
  assert.equal(await page.inputValue('#scrub'), moment);
}));

test('the address holds the scenario and the moment', () => rig.visit(`${rig.address}#lesson/acks`, async page => {
  const where = async () => [await page.textContent('#title'), await page.inputValue('#scrub'), await ran(page)];
  await skip(page);
  await skip(page);
  const place = await where();
  await served(page, () => page.reload());
  assert.deepEqual(await where(), place);
  await served(page, () => page.click('#sandbox'));
  assert.equal(await page.isEnabled('#undo'), false);
  await served(page, () => page.evaluate(() => history.back()));
  assert.deepEqual(await where(), place);

  await give(page, 'flush 3');
  await page.click('#share');
  await page.waitForSelector('#share-dialog[open]');
  const shared = await where(), address = new URL(await page.inputValue('#share-link'));
  const frame = /^<iframe src="[^#]*(#[^"]*)"/.exec(await page.inputValue('#share-frame'))?.[1].replaceAll('&amp;', '&') ?? '';
  await page.keyboard.press('Escape');

  await go(page, link('cluster brokers=6\ntopic t partitions=24 replication.factor=3\n').replace('?', '?map=1&'));
  await served(page, () => page.reload());
  await page.waitForFunction(() => /map=1/.test(location.hash));
  assert.equal(await page.locator('.stage').count(), 0);

  await go(page, address.hash.slice(0, -9));
  assert.match(await drawn(page, '#notice'), /link is damaged/);
  await go(page, link('#'.repeat(600_000)));
  assert.match(await drawn(page, '#notice'), /more than the 512 KiB/);
  await go(page, '#lesson/nothing');
  assert.match(await drawn(page, '#notice'), /has no lesson\/nothing/);

  await rig.visit(address.href, async other => {
    assert.deepEqual([await other.textContent('#title'), await other.inputValue('#scrub'), await ran(other)], shared);
    await other.goto('about:blank');
    await served(other, () => other.goto(rig.address + frame));
    assert.equal(await other.inputValue('#scrub'), shared[1]);
    assert.deepEqual(await Promise.all(['#next', '#out', '#open', '#actions', '#panel'].map(id => other.isVisible(id))), [true, true, false, false, false]);
    assert.equal(await other.getAttribute('#out', 'href'), address.href);
  });
}));

test("a presenter's keys work wherever the focus was left", () => rig.visit(rig.address, async page => {
  const first = await page.textContent('#title');
  await served(page, () => page.locator('#open').press('ArrowDown'));
  const second = await page.textContent('#title');
  for (const key of ['n', 'PageDown']) await page.keyboard.press(key);
  assert.deepEqual([await page.textContent('#title'), (await drawn(page, '#progress')).split(' ')[0]], [second, '2']);

  await page.keyboard.press('PageUp');
  await served(page, () => page.keyboard.press('PageUp'));
  assert.equal(await page.textContent('#title'), first);
  assert.match(await drawn(page, '#progress'), /^(\d+) of \1$/);

  await page.click('#back');
  await showScenario(page);
  await page.keyboard.press('Escape');
  assert.equal(await page.isVisible('#panel'), false);
  await page.click('#toggle-panel');
  const position = await page.inputValue('#scrub');
  await page.keyboard.press('Space');
  await page.waitForFunction(was => /** @type {HTMLInputElement} */ (document.querySelector('#scrub')).value !== was, position);
  assert.equal(await page.isVisible('#panel'), true);
}));
