import fc from 'fast-check';
import { expect, test } from 'vitest';
import { matchClaims } from '../audit/claims/match-files.ts';
import { violation } from '../protocol/brief/forbid.ts';
import { printable } from '../protocol/text.ts';
import { lastJson } from '../research/jobs/find-json.ts';
import { readCorpus } from '../research/probe/corpus.ts';
import { splitPassages } from '../research/probe/text/passages.ts';
import { scratch, writeFiles } from './support/scratch.ts';
import { READERS } from './support/text-readers.ts';

// Nothing here reads the clock. At this size a quadratic reader takes minutes, which the runner's own limit ends.
const SIZE = 256 * 1024;
const LIMIT_MS = 120_000;

test.each(Object.entries(READERS))(
  'long runs of the same few pieces in %s are read to the end',
  async (_, { pieces, read }) => {
    const piece = fc.constantFrom(...pieces, ' ', '\n', '\r', 'a', '1');
    const few = (minLength) => fc.array(piece, { minLength, maxLength: 3 }).map((list) => list.join(''));
    const property = fc.asyncProperty(few(0), few(1), few(0), async (start, unit, end) => {
      expect(await read(start + unit.repeat(SIZE / unit.length) + end)).toBeDefined();
    });
    const spaces = pieces.map((start) => [start, ' ', 'a']);
    await fc.assert(property, { seed: 1, numRuns: spaces.length + 10, examples: spaces, endOnFailure: true });
  },
  LIMIT_MS,
);

test('an escape that never ends is dropped', () => {
  const run = ';#'.repeat(SIZE * 4);
  expect(printable(`\x1b${run}`) === run).toBe(true);
});

test('slow forbid patterns share one time limit', () => {
  const rules = Array.from({ length: 20_000 }, () => ({ pattern: 'a*a*b', flags: '' }));
  expect(violation('a'.repeat(500), rules)).toMatch(/took too long/);
});

test('a glob that takes exponential time matches nothing in a reply, and is refused by the probe', () => {
  const [glob, path] = [`${'{a,aa,a}'.repeat(30)}b.md`, `${'a'.repeat(50)}.md`];
  const claims = matchClaims(`FILES: *.md, ${glob}`, [{ path, status: 'added' }], { roots: [], exists: () => false });
  expect([claims.claimed.size, claims.unmatched]).toEqual([1, [{ path: glob, glob: true }]]);
  const project = scratch();
  writeFiles(project, { [path]: 'Text.' });
  expect(() => readCorpus(project, [glob], () => false)).toThrow(/fewer stars and braces/);
});

test('Markdown that takes too long to parse is read as code, on the same lines', () => {
  const passages = splitPassages('a.md', '> # a\nb\n'.repeat(120_000));
  expect([passages.length, passages[1]]).toMatchObject([20_000, { kind: 'code', line: 13 }]);
});

test('JSON is kept although what follows it takes too long to repair', () => {
  expect(lastJson(`{"a":1} {b:[${'1 '.repeat(SIZE * 4)}`, (value) => value?.a)).toEqual({ a: 1 });
});
