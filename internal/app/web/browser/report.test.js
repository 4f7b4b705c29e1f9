// The page that doctor, check and plan write with --html.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { isrsim, launch } from './harness.js';

const site = await launch(), folder = mkdtempSync(path.join(tmpdir(), 'isrsim-'));
after(async () => {
  await site.close();
  rmSync(folder, { recursive: true });
});

const shop = readFileSync(new URL('../../../../examples/pastes/shop.txt', import.meta.url), 'utf8');

/**
 * Writes the page of a command that answers no, and returns its address.
 * @param {string} paste
 * @param {string[]} args
 */
function report(paste, ...args) {
  const file = path.join(folder, `${args[0]}.html`);
  const { status, stderr } = spawnSync(isrsim, [...args, '-', '--html', file], { input: paste, encoding: 'utf8' });
  assert.equal(status, 1, stderr);
  return pathToFileURL(file).href;
}

test('a verdict leads with its answer, and the map leads to its rows', () =>
  site.visit(report(shop.replaceAll('rack: c', 'rack: </script><b>c'), 'check', '--stop', 'rack=a'), async page => {
    assert.match(await page.innerText('h1'), /^NO: rack a \(brokers 1, 4\) may not stop/);
    const map = await page.innerText('.map');
    assert.match(map, /<\/script><b>c/);
    assert.match(map, /unsafe: offline/);
    await page.locator('.map').getByRole('button', { name: 'payments-1' }).click();
    assert.match(await page.innerText('.topics tr:has(:target)'), /Wait until broker 6 has caught up/);
    await page.setViewportSize({ width: 390, height: 700 });
    await page.waitForFunction(() => document.documentElement.scrollWidth <= innerWidth);
  }));

test('a roll shows its batches, and a diagnosis its findings', async () => {
  await site.visit(report(shop, 'plan', 'roll'), async page => {
    assert.equal(await page.locator('.wide tbody tr').count(), 3);
  });
  await site.visit(report(shop, 'doctor'), async page => {
    assert.match(await page.innerText('.finding:has([id="payments-1"])'), /payments-1/);
  });
});
