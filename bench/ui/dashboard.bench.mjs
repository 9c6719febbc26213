// How quick the dashboard is with a pairing of 5,000 steps. It fails if a poll grows with the journal.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { loadavg, tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';
import { Timeline } from '../../dist/client/timeline.js';
import { median } from '../median.mjs';
import { writeLongPairing } from './long-pairing.mjs';

const MAIN = fileURLToPath(new URL('../../dist/main.js', import.meta.url));
const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, 'chromium'));
const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);

async function medianMs(times, work) {
  const all = [];
  for (let run = 0; run < times; run++) {
    const start = performance.now();
    await work(run);
    all.push(performance.now() - start);
  }
  return Number(median(all).toFixed(1));
}

function cpuMs(work) {
  const before = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(before);
  return Math.round((user + system) / 1000);
}

async function measure(steps, browser) {
  const project = mkdtempSync(join(tmpdir(), 'loopd-bench-'));
  const { journal, addStep } = writeLongPairing(project, steps);
  const server = spawn(process.execPath, [MAIN, 'ui', project], { env: { HOME: project } });
  try {
    const [url] = String(await once(server.stdout, 'data')).split('\n');
    const get = async (path) => (await fetch(`${url}api/${path}`)).json();
    let cursor = '';
    const poll = async () => {
      await get('overview');
      ({ cursor } = await get(`pairing/long?cursor=${cursor}`));
    };
    const figures = {
      'journal, MB': Number((statSync(journal).size / 1e6).toFixed(1)),
      'indexing it, CPU ms': cpuMs(() => Timeline.of(dirname(journal))),
      'first read, ms': await medianMs(1, poll),
      'poll, ms': await medianMs(51, poll),
      'append a step and poll, ms': await medianMs(21, () => poll(addStep())),
      "a step's texts, ms": await medianMs(21, (run) => get(`pairing/long/${1 + Math.floor((run * steps) / 21)}`)),
    };
    if (!browser) return figures;
    const page = await browser.newPage();
    figures['page load in Chromium, ms'] = await medianMs(5, async () => {
      await page.goto(url);
      await page.waitForFunction(() => document.querySelector('.step'));
    });
    await page.close();
    return figures;
  } finally {
    server.kill();
    await once(server, 'close');
    rmSync(project, { recursive: true });
  }
}

const browser = executablePath && (await chromium.launch({ executablePath, args: ['--disable-gpu'] }));
if (!browser) console.log('There is no Chromium (set CHROMIUM), so only the server is measured.');
const [short, long] = [await measure(50, browser), await measure(5000, browser)];
await browser?.close();
console.table(
  Object.fromEntries(Object.keys(long).map((key) => [key, { '50 steps': short[key], '5,000 steps': long[key] }])),
);
console.log(`Load average: ${loadavg()[0].toFixed(1)}`);
if (long['poll, ms'] > 5 * short['poll, ms'] + 20) throw new Error('A poll grows with the number of steps.');
