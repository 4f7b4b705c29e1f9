// Stories, remedies, captions and challenges, as a learner meets them.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { drawn, isrsim, launch, served, skip } from './harness.js';

/** @import {Page} from 'playwright-core' */

const rig = await launch(), folder = mkdtempSync(path.join(tmpdir(), 'isrsim-'));
after(async () => {
  await rig.close();
  rmSync(folder, { recursive: true });
});

/** @param {Page} page */
const end = page => page.locator('#scrub').press('End');

/**
 * @param {Page} page
 * @param {string} name
 */
const lesson = (page, name) => served(page, () => page.selectOption('#open', `lesson/${name}`));

/**
 * Reads the story of c, which acks=1 lost, and returns the button of its remedy.
 * @param {Page} page
 * @param {string} printed What isrsim run says of the same scenario.
 */
async function readLoss(page, printed) {
  await end(page);
  await page.locator('[aria-label^="Record c "]').first().click();
  const remedy = await page.textContent('#details .remedies span');
  assert.match(String(remedy), /^acks=all: /);
  assert.ok(printed.includes(String(remedy)), `isrsim run does not print ${remedy}`);
  assert.match(await drawn(page, '#details'), /Record c +is lost .*broker 1 crashes .*broker 2 is elected.* became the leader without it/s);
  return page.locator('#details .remedies button').first();
}

/** @param {Page} page */
async function assertRemedyIsBeside(page) {
  await page.click('#toggle-panel');
  await page.click('#tab-ending');
  assert.match(await drawn(page, '#ending section:first-child'), /How A · as written ends .* [23] lost/s);
  assert.match(await drawn(page, '#ending section:last-child'), /How B · acks=all ends .* 0 lost/s);
  assert.equal(await page.textContent('#problem'), '');
}

test('a lost record names its crash, its election and its remedy, which one click shows', () => rig.visit(`${rig.address}#scenario/acks-1`, async page => {
  const remedy = await readLoss(page, String(execFileSync(isrsim, ['run', 'acks-1'])));
  await served(page, () => remedy.click());
  assert.match(await drawn(page, '#lines'), /# compare: as written \| with acks=all/);
  await assertRemedyIsBeside(page);
  await page.click('#tab-events');
  assert.deepEqual([...new Set(await page.locator('#events .side').allTextContents())].sort(), ['A', 'B']);
  assert.equal(await page.locator('#events li:not(:has(.side))').count(), 0);
}));

test('a replay of a counterexample has captions, stories and the remedy', () => {
  const file = path.join(folder, 'found.isr'), replay = path.join(folder, 'found.html');
  writeFileSync(file, '# acked-record-lost\ntopic t replicas=1,2,3\ncut 1\nproduce t-0 values=c,d acks=1\ncrash 1\nwait 1m\nexpect lost=2\n');
  const printed = String(execFileSync(isrsim, ['run', file, '--html', replay]));
  return rig.visit(pathToFileURL(replay).href, async page => {
    const captions = [];
    while (await page.isEnabled('#next')) {
      await skip(page);
      captions.push(await page.textContent('#caption'));
    }
    assert.match(captions.join('\n'), /acknowledges.*\nBroker 1 crashes\.\n.*elects broker 2.*\nt-0 lost 2 acknowledged records/s);
    await (await readLoss(page, printed)).click();
    await assertRemedyIsBeside(page);
    await page.click('#alone');
    assert.equal(await page.locator('.pane').count(), 1);
  });
});

test('a skipped record says so, the ending stays in reach, and a caption that no longer holds is marked', () => rig.visit(`${rig.address}#lesson/auto-commit`, async page => {
  await end(page);
  await page.click('[data-key="cell-1-4"]');
  assert.match(await drawn(page, '#details'), /Record e +is skipped by mailer.*It was skipped by mailer/s);
  await page.click('#tab-ending');
  assert.match(await drawn(page, '#ending'), /How the run ends .*5 skipped/s);

  await lesson(page, 'leader-epochs');
  await end(page);
  assert.equal(await page.isVisible('#doubts'), false);
  await served(page, () => page.locator('select.version').first().selectOption('4.4.0'));
  assert.match(await drawn(page, '#guide.doubted #doubts'), /speaks of Kafka <0\.11, which is not running here/);

  await lesson(page, 'min-isr');
  await end(page);
  await page.locator('textarea.settings').first().fill('min.insync.replicas=2');
  await served(page, () => page.keyboard.press('Enter'));
  assert.match(await drawn(page, '#guide.untrue #doubts'), /Not true of A .*lost=1.*actual lost=0/);
}));

test('the picture has what the captions of the later lessons speak of', () => rig.visit(rig.address, async page => {
  /** For each lesson, what is drawn at some of its captions. @type {Record<string, Record<number, RegExp>>} */
  const pictures = {
    'stuck-move': { 4: /leftover-throttle/ },
    offsets: { 3: /committed\s+4.* pay\s+2 .* pay\s+4 /s, 5: /coordinator\s+2.*committed\s+2/s, 6: /repeated\s+2/ },
    rebalance: { 2: /PreparingRebalance/, 4: /bob.*DOWN.*jobs-1/s, 5: /ann\s+jobs-0,1/ },
    compaction: { 3: /bob\s+∅/, 5: /^(?!.*bob)/s },
    transactions: { 2: /open.*LSO 1/s, 5: /COMMIT.*aborted.*ABORT.*LSO 7/s },
    zones: { 4: /rack a.*DOWN.*rack a.*DOWN.*rack b.*LEADER/s },
  };
  for (const [name, wanted] of Object.entries(pictures)) {
    await lesson(page, name);
    let at = 1;
    for (const [caption, words] of Object.entries(wanted)) {
      for (; at < Number(caption); at++) await skip(page);
      assert.match(await drawn(page, '.stage'), words, `${name}, caption ${caption}`);
    }
  }
}));

test('a challenge is lost, won, and then made impossible', () => rig.visit(`${rig.address}#challenge/lose-acks-all`, async page => {
  const judge = async () => {
    await page.click('#judge');
    await page.waitForSelector('body:not(.busy) #verdict');
    return drawn(page, '#verdict');
  };
  /** @param {string} words */
  const set = async words => {
    await page.fill('textarea.settings', words);
    await served(page, () => page.keyboard.press('Enter'));
  };
  assert.match(await judge(), /Not yet .*Nothing is lost/);
  for (const command of ['stop 2,3', 'produce orders-0', 'disk 1 fail']) {
    await end(page);
    await page.fill('#command', command);
    await served(page, () => page.keyboard.press('Enter'));
  }
  assert.match(await judge(), /You have won .*with acks=all and ISR 1/);

  await served(page, () => page.click('#verdict > button'));
  assert.match(await drawn(page, '#lines'), /challenge: keep-acks-all.*stop 2,3/s);
  await set('min.insync.replicas=2');
  assert.match(await judge(), /You have won .*no proof/);
  await set('min.insync.replicas=3');
  assert.match(await judge(), /Not yet .*Refusing writes/);
  await served(page, () => page.click('#verdict li button'));
  assert.equal(await page.textContent('#title'), 'The judge writes while a broker is down');
  assert.equal(await page.isVisible('#challenge'), false);
}));
