import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { superLinear } from './support/pattern-cost.ts';
import { scratch, writeFiles } from './support/scratch.ts';
import { sourcePatterns } from './support/source-patterns.ts';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const FOLDERS = JSON.parse(readFileSync(join(ROOT, 'tsconfig.json'), 'utf8')).include.filter(
  (name) => !name.endsWith('.ts'),
);

/** The file, a piece of the pattern, and what bounds its cost. */
const EXEMPT = [
  ['protocol/brief/forbid.ts', 'RegExp(rule.pattern', "the user's pattern, run under finishesWithin"],
  ['protocol/brief/parse.ts', 'RegExp(source, flags)', "the user's pattern, compiled and never run"],
  ['audit/findings/edited-checks.ts', 'exclude.*Test', 'markedLines cuts a line at 500 characters'],
  ['audit/findings/edited-checks.ts', 'clude\\b.*(?:test|spec)', 'markedLines cuts a line at 500 characters'],
  ['audit/findings/test-syntax.ts', '\\bassert\\b.*(?: or True', 'readSide cuts a line at 400 characters'],
  ['audit/findings/test-syntax.ts', '(?:\\\\.|(?!\\1)[^\\\\])*\\1', 'readSide cuts a line at 400 characters'],
  ['audit/test-output/node.ts', '.*--test', 'simpleCommands cuts a command at 2,000 characters'],
  ['research/probe/frontier/defaults.ts', '\\bdefault.*\\b(unless', 'a passage has 1,000 characters at most'],
  ['research/probe/frontier/mentions.ts', '\\]\\([^)]*\\)|https', 'a passage has 1,000 characters at most'],
];

const WHAT_TO_DO = `A pattern that takes more than linear time lets an agent's text hang the daemon, and STOP with it.
- Anchor it, or start a run only at its start: /(?<!\\s)\\s+$/ for /\\s+$/.
- Let no two repetitions in a row match the same characters: /\\s*(?:,\\s*)?/ for /\\s*,?\\s*/.
- In place of /a.*b/, use two tests, or exclude the opening from the gap: /\\([^()]*\\)/.
- Call new RegExp at the top of the module, where this test can see what it builds.
- If the input is cut to a small size first, add the pattern to EXEMPT in test/patterns.slow.test.ts with that bound.`;

const textOf = ({ source, code }) => source ?? code;

async function faults(patterns) {
  const verdicts = new Map();
  const found = [];
  const queue = patterns.values();
  const work = async () => {
    for (const pattern of queue) {
      const written = pattern.code ?? `/${pattern.source}/${pattern.flags}`;
      if (!verdicts.has(written)) verdicts.set(written, pattern.code ? 'built at run time' : superLinear(pattern));
      const verdict = await verdicts.get(written);
      if (verdict) found.push(`${pattern.file}:${pattern.line} ${written}: ${verdict}`);
    }
  };
  await Promise.all([work(), work()]);
  return found.sort();
}

test('every pattern in the source takes linear time, or has a stated bound', async () => {
  const patterns = sourcePatterns(ROOT, FOLDERS, (file) => join(ROOT, 'dist', file.replace(/\.ts$/, '.js')));
  const exempt = EXEMPT.map(([file, piece]) => {
    const matching = patterns.filter((pattern) => pattern.file === file && textOf(pattern).includes(piece));
    expect(matching, `the exemption of ${piece} in ${file} must name one pattern; mend or delete it`).toHaveLength(1);
    return matching[0];
  });
  expect(patterns.length).toBeGreaterThan(500);
  expect(await faults(patterns.filter((pattern) => !exempt.includes(pattern))), WHAT_TO_DO).toEqual([]);
});

test('the check finds slow patterns, written or built, and those that it cannot see', async () => {
  const root = scratch();
  const lines = [
    String.raw`export const linear = /^\s*(?:,\s*)?x/;`,
    String.raw`export const trailing = /\s+$/;`,
    String.raw`export const nested = /^(\w+\.?)*$/;`,
    String.raw`const label = (word) => new RegExp('^' + word + '\\s*\\d*\\s*:');`,
    `export const built = label('Decision');`,
    'export const late = (name) => RegExp(name);',
    String.raw`export const searchedAgain = /\r+\n|\r/g;`,
  ];
  writeFiles(root, { 'source/a.mjs': lines.join('\n') });
  expect(await faults(sourcePatterns(root, ['source'], (file) => join(root, file)))).toEqual([
    expect.stringMatching(/^source\/a.mjs:2 .*polynomial/),
    expect.stringMatching(/^source\/a.mjs:3 .*exponential/),
    expect.stringMatching(/^source\/a.mjs:4 \/\^Decision.*polynomial/),
    expect.stringMatching(/^source\/a.mjs:6 .*built at run time/),
    expect.stringMatching(/^source\/a.mjs:7 .*polynomial/),
  ]);
});
