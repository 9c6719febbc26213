import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const BASE = ['protocol', 'notebooks', 'processes', 'agents', 'git', 'audit'];
const ALLOWED = {
  protocol: [],
  notebooks: ['protocol'],
  processes: ['protocol', 'notebooks'],
  agents: ['protocol', 'notebooks', 'processes'],
  git: ['protocol', 'notebooks', 'processes'],
  audit: ['protocol', 'notebooks', 'processes', 'git'],
  daemon: BASE,
  research: BASE,
  bootstrap: BASE,
};

const sources = (folder) =>
  readdirSync(join(ROOT, folder), { recursive: true })
    .filter((name) => name.endsWith('.ts'))
    .map((name) => ({ path: join(folder, name), text: readFileSync(join(ROOT, folder, name), 'utf8') }));

test.each(Object.entries(ALLOWED))('%s imports only from the layers below it', (folder, below) => {
  const imports = sources(folder).flatMap(({ path, text }) =>
    [...text.matchAll(/(?:from |import\()'(\.[^']*\.ts)'/g)].map(([, target]) => ({
      path,
      layer: relative(ROOT, join(ROOT, dirname(path), target)).split('/')[0],
    })),
  );
  expect(imports.length).toBeGreaterThan(0);
  expect(imports.filter(({ layer }) => ![folder, ...below].includes(layer))).toEqual([]);
});

test('protocol has no I/O and no clock', () => {
  const impure = /node:(fs|child_process|net|http|os|timers)|Date\.now\(|new Date\(\)|process\.(env|cwd)|Math\.random/;
  expect(sources('protocol').flatMap(({ path, text }) => (impure.test(text) ? [path] : []))).toEqual([]);
});
