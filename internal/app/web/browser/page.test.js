// Drives the served page and the HTML replay as a user would. Any error in the console fails a test.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { drawn, isrsim, launch, paste, saved, served, skip } from './harness.js';

/** @import {Page} from 'playwright-core' */
/** @import {Catalog} from '../static/types.js' */

const rig = await launch(), folder = mkdtempSync(path.join(tmpdir(), 'isrsim-'));
after(async () => {
  await rig.close();
  rmSync(folder, { recursive: true });
});

/** @type {(page: Page, id: number) => Promise<string>} */
const broker = (page, id) => drawn(page, `[data-broker="${id}"]`);
/** @param {Page} page */
const scenario = async page => (await page.locator('#lines li').allTextContents()).join('\n');
/** @param {Page} page */
const standstill = page => page.waitForSelector('#play:text-is("Play")');

/**
 * @param {Page} page
 * @param {string} text
 */
async function edit(page, text) {
  await page.click('#tab-scenario');
  if (await page.isVisible('#edit')) await page.click('#edit');
  await paste(page, 'ControlOrMeta+a', text);
  await served(page, () => page.click('#run'));
}

const HOSTILE = `# <img src=x onerror=alert(1)>
# </script><script>alert(2)</script> <!--
cluster brokers=3
topic __proto__ replicas=1,2,3
produce __proto__-0 values="<b>bold</b>","</script>"
consume __proto__-0 group=constructor
wait 1s
`;

/** @param {Page} page */
async function assertTextStaysText(page) {
  await page.locator('#scrub').press('End');
  await page.locator('[data-key="cell-1-0"]').click();
  await page.waitForSelector('#details h2');
  assert.equal(await page.textContent('#details h2'), 'Record <b>bold</b>');
  await page.locator('#scrub').press('Home');
  assert.match(await drawn(page, '#caption'), /<\/script><script>alert\(2\)/);
  assert.equal(await page.locator('img, #details b, #guide script').count(), 0);
}

test('the tour leads through every lesson to the sandbox', () => rig.visit(rig.address, async page => {
  const { lessons } = /** @type {Catalog} */ (await (await fetch(`${rig.address}api/catalog`)).json());
  for (const [n, lesson] of lessons.entries()) {
    assert.equal(await page.textContent('#title'), `${n + 1}. ${lesson.title}`);
    assert.equal(await page.locator('.pane').count(), lesson.variants.length);
    const captions = Number((await drawn(page, '#progress')).replace('1 of ', ''));
    for (let at = 1; at <= captions; at++) {
      if (at > 1) await skip(page);
      const seen = await page.evaluate(() => ({
        progress: document.querySelector('#progress')?.textContent,
        problem: document.querySelector('#problem')?.textContent,
        scrolls: [document.documentElement, document.querySelector('#caption')].some(e => e && e.scrollHeight > e.clientHeight + 1),
      }));
      assert.deepEqual(seen, { progress: `${at} of ${captions}`, problem: '', scrolls: false }, lesson.name);
    }
    await served(page, () => page.click('#next'));
  }
  assert.equal(await page.textContent('#title'), 'Sandbox');
}));

test('playing shows the messages that move the HW, and stops at each caption', () => rig.visit(rig.address, async page => {
  await skip(page);
  await skip(page);
  assert.match(await broker(page, 1), /LEO 1 HW 0 .*1 produce waiting/);
  assert.match(await broker(page, 2), /LEO 1 HW 0 leader knows: LEO 0/);
  assert.match(await drawn(page, '.stage'), /fetch at offset 1/);
  await page.keyboard.press('Space');
  await page.waitForSelector('#progress:text-is("4 of 7")');
  await standstill(page);
  assert.match(await broker(page, 1), /LEO 1 HW 1/);
  assert.match(await broker(page, 2), /HW 0 leader knows: LEO 1/);
  await page.keyboard.press('b');
  await page.keyboard.press('ArrowRight');
  assert.equal((await drawn(page, '.stage')).match(/leader knows: LEO 1/g)?.length, 1, 'one step is one fetch arriving');
  assert.match(await broker(page, 1), /LEO 1 HW 0/);
  await page.keyboard.press('Home');
  assert.match(await broker(page, 1), /LEO 0 HW 0/);
}));

test('a fault becomes a line, and acting after a scrub forks the run', () => rig.visit(`${rig.address}#sandbox`, async page => {
  await page.selectOption('#speed', '16');
  await served(page, () => page.click('[data-acks=all]'));
  await standstill(page);
  const beforeFault = await page.inputValue('#scrub');
  assert.match(await broker(page, 3), /\ba LEO 1 HW 1/);

  await page.locator('[data-key="broker-1"]').press('Enter');
  await served(page, () => page.keyboard.press('Enter'));
  await page.locator('#scrub').press('End');
  assert.match(await scenario(page), /values=a acks=all async\nwait .*\ncrash 1\n/);
  assert.match(await broker(page, 1), /DOWN not in ISR/);
  assert.match(await broker(page, 2), /LEADER/);

  await page.locator('#scrub').fill(String(Number(beforeFault) - 1));
  assert.match(await broker(page, 1), /LEADER/);
  await page.fill('#command', 'start 2');
  await served(page, () => page.keyboard.press('Enter'));
  assert.match(await drawn(page, '#problem'), /broker 2 cannot start: it is running/);
  assert.match(await scenario(page), /crash 1/);

  await page.fill('#command', 'poweroff 3');
  await served(page, () => page.keyboard.press('Enter'));
  await served(page, () => page.click('#notice :text("Drop them")'));
  await page.locator('#scrub').press('End');
  assert.doesNotMatch(await scenario(page), /crash 1/);
  assert.match(await broker(page, 1), /LEADER/);
  assert.match(await broker(page, 3), /LEO 0 ✕ 1 cut off/);

  const { text } = await saved(page, () => page.click('#save'));
  assert.match(execFileSync(isrsim, ['run', '-'], { encoding: 'utf8', input: text }), /broker 3 loses power/);
  await page.click('#undo');
  assert.match(await scenario(page), /crash 1/);
}));

test('the menus change a setting and start a move, with its progress and the doctor', () => rig.visit(`${rig.address}#sandbox`, async page => {
  /** @param {string} label */
  const choose = async label => {
    await page.locator('#scrub').press('End');
    await page.click('#cluster-menu');
    await page.getByRole('menuitem', { name: label }).click();
  };
  await served(page, () => choose('min.insync.replicas=3'));
  await served(page, () => choose('Add a broker'));
  for (const draft of ['Produce in bulk', 'Reassign']) {
    await choose(draft);
    await served(page, () => page.keyboard.press('Enter'));
  }
  await standstill(page);
  assert.match(await drawn(page, '.stage'), /min ISR 3 moving: adding 4, removing 3 Doctor large-backlog/);
  assert.match(await broker(page, 4), /copied \d+%/);
  await page.locator('#scrub').press('End');
  assert.match(await broker(page, 4), /✓ in ISR.*HW 20,000/);
}));

test('two versions run side by side', () => rig.visit(`${rig.address}#scenario/kip-101-loss`, async page => {
  await served(page, () => page.click('#compare'));
  await served(page, () => page.locator('.version').last().selectOption('0.11.0.3'));
  await page.locator('#scrub').press('End');
  assert.match(await drawn(page, '.pane:first-child .stage'), /LOST 1: b/);
  assert.doesNotMatch(await drawn(page, '.pane:last-child .stage'), /LOST/);
  await page.locator('[data-key^="lost-"]').click();
  assert.match(await drawn(page, '#details'), /broker 3 drops it.* is lost/s);
}));

test('an edited scenario reports its mistakes, stays text, and is summarised when large', () => rig.visit(`${rig.address}#sandbox`, async page => {
  await edit(page, 'cluster\ncrush 1');
  assert.match(await drawn(page, '#problem'), /^Line 2: .*did you mean crash/);
  assert.deepEqual(await page.locator('.cm-line').allTextContents(), ['cluster', 'crush 1']);

  await edit(page, HOSTILE);
  await assertTextStaysText(page);

  await edit(page, 'cluster brokers=60\ntopic t partitions=1000 replication.factor=3\nproduce t-700 count=1000000 batch=1000\ncrash 9\nwait 20s');
  await page.locator('#scrub').press('End');
  assert.match(await drawn(page, '.pane'), /60 brokers, 1,000 partitions 1 broker out △ \d+ under-replicated.*HW 1,000,000.*57 other brokers/);
  assert.ok(await page.locator('.stage *').count() < 300);
  await served(page, () => page.locator('[data-key^="run-"]').first().click());
  await page.waitForSelector('#details :text("appends it at offset")');
}));

test('a replay plays from a file, with no server', async () => {
  /** @type {(name: string, args: string[], input?: string) => string} */
  const write = (name, args, input) => {
    const file = path.join(folder, name);
    execFileSync(isrsim, ['run', ...args, '--html', file], { input });
    assert.doesNotMatch(readFileSync(file, 'utf8'), /<script[^>]* src=|<link rel="stylesheet"/);
    return pathToFileURL(file).href;
  };
  await rig.visit(write('acks-1.html', ['acks-1']), async page => {
    assert.equal(await page.isVisible('#actions'), false);
    await page.selectOption('#speed', '16');
    await page.click('#play');
    await standstill(page);
    assert.match(await drawn(page, '.stage'), /LOST 3: c d e/);
    await page.locator('[data-key^="lost-"]').first().click();
    assert.match(await drawn(page, '#details'), /Record c .*is lost/s);
  });
  await rig.visit(write('hostile.html', ['-'], HOSTILE), assertTextStaysText);
});
