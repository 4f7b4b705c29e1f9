// Checks how the page looks, by measuring what the browser has laid out, and drives the map of the whole cluster.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { drawn, isrsim, launch, paste, served, skip } from './harness.js';

/** @import {Page} from 'playwright-core' */
/** @import {Catalog} from '../static/types.js' */

const rig = await launch(), folder = mkdtempSync(path.join(tmpdir(), 'isrsim-'));
after(async () => {
  await rig.close();
  rmSync(folder, { recursive: true });
});

const PHONE = { width: 390, height: 844 }, LAPTOP = { width: 1280, height: 720 };

/**
 * Runs in the page. Lists what is wrong with the layout at each caption from here on, and at some steps between them.
 * @param {boolean} tour Whether to go on from the moment that is on show.
 */
function faults(tour) {
  /** @type {(selector: string) => HTMLElement} */
  const one = selector => /** @type {HTMLElement} */ (document.querySelector(selector));
  /** @param {string[]} keys */
  const press = (...keys) => keys.forEach(key => document.body.dispatchEvent(new KeyboardEvent('keydown', { key, bubbles: true })));
  /** @type {Set<string>} */
  const found = new Set();
  /** @param {string} fault */
  const note = fault => found.add(`${one('#progress').textContent}: ${fault}`);

  function look() {
    for (const pane of document.querySelectorAll('.pane')) {
      const edge = pane.getBoundingClientRect(), walker = document.createTreeWalker(pane, NodeFilter.SHOW_TEXT), range = document.createRange();
      /** @type {{words: string, box: DOMRect}[]} */
      const labels = [];
      while (walker.nextNode()) {
        const parent = /** @type {Element} */ (walker.currentNode.parentElement), words = walker.currentNode.textContent ?? '';
        if (parent.closest('title, select, textarea, .now, .pace')) continue;
        range.selectNodeContents(walker.currentNode);
        const size = parseFloat(getComputedStyle(parent).fontSize) * (parent instanceof SVGGraphicsElement ? parent.getScreenCTM()?.a ?? 0 : 1);
        for (const box of range.getClientRects()) {
          if (box.left < edge.left || box.right > edge.right) note(`"${words}" leaves its pane`);
          if (innerWidth < 800 && size < 11) note(`"${words}" is ${size} px`);
          // A line's box is taller than its letters.
          const other = labels.find(({ box: b }) => Math.min(b.right, box.right) - Math.max(b.left, box.left) > 1.5 &&
            Math.min(b.bottom, box.bottom) - Math.max(b.top, box.top) > 0.4 * Math.min(b.height, box.height));
          if (other) note(`"${words}" overlaps "${other.words}"`);
          labels.push({ words, box });
        }
      }
    }
    for (const part of document.querySelectorAll('#caption, .stage')) if (part.scrollHeight > part.clientHeight + 2) note(`${part.id || 'the stage'} is cut off`);
    if (document.documentElement.scrollWidth > innerWidth) note('the page is too wide');
    if (one('#play').getBoundingClientRect().bottom > innerHeight) note('Play is below the screen');
  }

  if (tour) press('Home');
  look();
  for (let left = tour ? Number(one('#progress').textContent?.split(' of ')[1]) - 1 : 0; left > 0; left--) {
    press('n', 'n');
    look();
    press('ArrowLeft');
    look();
    press('ArrowRight');
  }
  return [...found];
}

/**
 * Waits until the page has drawn itself for a new size.
 * @param {Page} page
 * @param {{width: number, height: number}} size
 */
async function resize(page, size) {
  await page.setViewportSize(size);
  await page.evaluate(() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done))));
}

/** @type {(page: Page, name: string) => Promise<void>} */
const lesson = (page, name) => served(page, () => page.evaluate(hash => { location.hash = hash; }, `lesson/${name}`));

/**
 * @param {Page} page
 * @param {string} text
 */
async function run(page, text) {
  await page.click('#tab-scenario');
  await page.click('#edit');
  await paste(page, 'ControlOrMeta+a', text);
  await served(page, () => page.click('#run'));
}

/** @param {Page} page */
const rows = async page => (await page.locator('.map tbody th button').allTextContents());

test('no label overlaps, leaves its pane or is too small, in any lesson, on a laptop or a phone', () => rig.visit(`${rig.address}#sandbox`, async page => {
  const { lessons } = /** @type {Catalog} */ (await (await fetch(`${rig.address}api/catalog`)).json());
  const all = [];
  for (const size of [LAPTOP, PHONE]) {
    await resize(page, size);
    for (const { name } of lessons) {
      await lesson(page, name);
      all.push(...(await page.evaluate(faults, true)).map(fault => `${name} at ${size.width} px, ${fault}`));
    }
  }
  assert.deepEqual(all, []);

  await page.locator('.log').first().evaluate(log => { log.style.letterSpacing = '99px'; log.style.scale = '0.9'; });
  const seen = String(await page.evaluate(faults, false));
  for (const fault of [/overlaps/, /leaves its pane/, / px/]) assert.match(seen, fault, 'the measure sees a spoilt log');
}));

test('side by side the panel covers no pane and a failed check says whose it is, and on a phone a tapped story is in sight', () => rig.visit(`${rig.address}#lesson/leader-epochs`, async page => {
  await page.keyboard.press('End');
  await page.locator('[data-key="cell-1-0"]').last().click();
  const panel = await page.locator('#panel').boundingBox(), pane = await page.locator('.pane').last().boundingBox();
  assert.ok(panel && pane && pane.x + pane.width <= panel.x);
  assert.deepEqual(await page.evaluate(faults, false), []);
  await run(page, '# compare: 2.8 | 3.9\ntopic t replicas=1\n[>=3.0] expect acked=1');
  assert.match(await drawn(page, '#problem'), /^Line \d: B · Kafka 3\.9/);

  await resize(page, PHONE);
  await served(page, () => page.evaluate(() => { location.hash = 'sandbox'; }));
  assert.equal(await page.isVisible('#panel'), false, 'it would cover the picture');
  await lesson(page, 'high-watermark');
  await page.keyboard.press('End');
  await page.click('[data-key="cell-1-0"]');
  const story = await page.locator('#details h2').first().boundingBox(), transport = await page.locator('#transport').boundingBox();
  assert.ok(story && transport && story.y > 0 && story.y + story.height < transport.y);
  const cell = await page.locator('[data-key="cell-1-0"]').boundingBox(), sheet = await page.locator('#panel').boundingBox();
  assert.ok(cell && sheet && cell.y > 0 && cell.y + cell.height < sheet.y, 'and so is its record');
}));

test('every colour of text stands out from its ground, in light and in dark', () => rig.visit(rig.address, async page => {
  const measure = () => page.evaluate(() => {
    const probe = document.body.appendChild(document.createElement('i'));
    /** @param {string} name */
    const light = name => {
      probe.style.color = `var(--${name})`;
      const [r, g, b] = (getComputedStyle(probe).color.match(/\d+/g) ?? []).map(n => ((Number(n) / 255 + 0.055) / 1.055) ** 2.4);
      return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const pairs = [...['ink', 'soft'].flatMap(text => ['paper', 'ground', 'well', 'blue-wash'].map(ground => [text, ground])),
      ...['blue', 'green', 'amber', 'red'].flatMap(hue => [[hue, 'paper'], [hue, `${hue}-wash`]])];
    return { dark: light('paper') < light('ink'), weak: pairs.filter(([a, b]) => Math.max(light(a) / light(b), light(b) / light(a)) < 4.5) };
  });
  const before = await measure();
  await page.click('#theme');
  assert.deepEqual([before.weak, await measure()], [[], { dark: !before.dark, weak: [] }]);
}));

test('the picture shows lag as the leader counts it, and keys, holes, markers, members and racks', () => rig.visit(`${rig.address}#lesson/lag-by-messages`, async page => {
  await skip(page);
  await skip(page);
  assert.match(await drawn(page, '.pane'), /5,000 behind.*Records behind 5,000/);
  for (const [name, seen] of Object.entries({
    compaction: /Broker 1 .* 0 1 4 2 e0 ann 2/, transactions: /COMMIT.*aborted d.*ABORT.*LSO 7/,
    rebalance: /Group work coordinator \d Stable generation \d ann jobs-0,1/, zones: /Broker 1 ▾ rack a/,
  })) {
    await lesson(page, name);
    await page.keyboard.press('End');
    assert.match(await drawn(page, '.stage'), seen);
  }
}));

const CRASH = `cluster brokers=6 racks=a,a,b,b,c,c
topic quiet replicas=1,2/2,3/3,1/1,3/2,1/3,2/1,2/2,3/3,1
topic orders replicas=1,3,5/4,2,6/4,1,5
consume quiet group=billing member=a
produce quiet-1 count=2000 size=10KB batch=50
reassign quiet-1 replicas=2,5 throttle=500KB
cut 4 from=1,2,5,6
load orders rate=18 acks=1
wait 1s
load orders rate=0
crash 4
wait 15s`;

test('the map puts trouble first, shows moves and groups, and opens any partition', () => rig.visit(`${rig.address}#sandbox`, async page => {
  await run(page, CRASH);
  await page.locator('#scrub').press('End');
  assert.match(await drawn(page, '.whole'), /✕ 12 records lost △ 2 under-replicated → 1 moving/);
  assert.ok(await page.locator('#ticks .damage').count() > 0, 'the loss has a mark on the track');

  await page.locator('.to-map').press('Enter');
  assert.deepEqual((await rows(page)).slice(0, 4), ['orders-1', 'orders-2', 'quiet-1', 'quiet-0']);
  assert.match(await drawn(page, '.map'), /Group billing coordinator \d.*rack a rack b rack c.*✕ 6 lost △ under-replicated.*→ \d\d% copied/);
  assert.deepEqual(await page.locator('.map tbody tr').first().getByRole('img').evaluateAll(all => all.map(one => one.ariaLabel)),
    ['broker 2, leader', 'broker 4, not in the ISR, down', 'broker 6, in the ISR']);
  await page.click('.map [data-key="only-6"]');
  assert.deepEqual(await rows(page), ['orders-1']);
  await page.click('.map [data-key="only-on"]');

  await page.locator('.map input').press('ArrowDown');
  await page.keyboard.press('ArrowDown');
  await served(page, () => page.keyboard.press('Enter'));
  assert.equal(await page.inputValue('.partition'), 'orders-2');
  assert.match(await drawn(page, '.stage'), /LOST 6:.*Broker 4 ▾ rack b DOWN.*LEO 6/);
  await page.keyboard.press('Enter');
  await resize(page, PHONE);
  assert.equal((await rows(page)).length, 12, 'the keyboard is left on the way back to the map');
  assert.deepEqual(await page.evaluate(faults, false), []);
  await page.locator('#scrub').press('Home');
  assert.doesNotMatch(await drawn(page, '.pane'), /lost/);
}));

test('a replay has the map of thousands of partitions, and the logs of the one that has lost most', async () => {
  /** @type {(input: string) => string} */
  const replay = input => {
    const file = path.join(folder, `${input.length}.html`);
    execFileSync(isrsim, ['run', '-', '--html', file], { input, stdio: ['pipe', 'ignore', 'ignore'] });
    return pathToFileURL(file).href;
  };
  await rig.visit(replay('cluster brokers=100\ntopic t partitions=5000 replication.factor=3\ncrash 9\nwait 20s'), async page => {
    await page.keyboard.press('End');
    await page.click('.to-map');
    assert.match(await drawn(page, '.map'), /^△ 150 under-replicated ✓ 4,850 healthy 100 brokers ✕9 △150/);
    assert.ok(await page.locator('.map *').count() < 1500);
    await page.fill('.map input', 't-4999');
    await page.keyboard.press('Enter');
    assert.match(await drawn(page, '.pane'), /t-4999.*LEADER.*97 other brokers.*has the logs of only a few partitions/);
  });
  await rig.visit(replay(CRASH), async page => {
    await page.keyboard.press('End');
    assert.match(await drawn(page, '.stage'), /LOST 6:.*LEO 6/);
  });
});
