import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { scratch, writeFiles } from '../support/scratch.ts';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

test('the build is skipped only while the sources and dist/ are as it left them', () => {
  const dir = scratch();
  const compilerOptions = { rootDir: '.', outDir: 'dist', types: [], lib: ['es5'] };
  writeFiles(dir, {
    'package.json': '{}',
    'package-lock.json': '{}',
    'tsconfig.json': JSON.stringify({ compilerOptions, include: ['main.ts', 'cli'] }),
    'tsconfig.page.json': JSON.stringify({ compilerOptions, include: ['page'] }),
    'page/app.ts': "document.title = 'one' as string;",
    'main.ts': "export { word } from './unlisted/word';",
    'cli/old.ts': 'export {};',
    'cli/prompt.md': 'A prompt.',
    'unlisted/word.ts': "export const word = 'one';",
  });
  cpSync(join(ROOT, 'scripts'), join(dir, 'scripts'), { recursive: true });
  mkdirSync(join(dir, 'node_modules/.bin'), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules/.bin/tsc'), join(dir, 'node_modules/.bin/tsc'));
  const build = () => spawnSync(process.execPath, ['scripts/build.mjs'], { cwd: dir }).status;
  const builtAt = () => statSync(join(dir, 'dist/main.js'), { bigint: true }).mtimeNs;
  const afterBuild = (path) => {
    expect(build()).toBe(0);
    return existsSync(join(dir, path)) ? readFileSync(join(dir, path), 'utf8') : undefined;
  };

  expect(afterBuild('dist/cli/prompt.md')).toBe('A prompt.');
  const first = builtAt();
  writeFiles(dir, { 'test/new.test.ts': '' });
  expect([build(), builtAt()]).toEqual([0, first]);

  writeFiles(dir, { 'unlisted/word.ts': "export const word = 'two';" });
  expect(afterBuild('dist/unlisted/word.js')).toContain('two');
  writeFiles(dir, { 'page/app.ts': "document.title = 'two' as string;" });
  expect(afterBuild('dist/page/app.js')).toContain("document.title = 'two';");
  rmSync(join(dir, 'cli/old.ts'));
  expect(afterBuild('dist/cli/old.js')).toBeUndefined();
  writeFiles(dir, { 'dist/cli/prompt.md': 'An edit.' });
  expect(afterBuild('dist/cli/prompt.md')).toBe('A prompt.');
  rmSync(join(dir, 'dist'), { recursive: true });
  expect(afterBuild('dist/cli/prompt.md')).toBe('A prompt.');

  writeFiles(dir, { 'cli/wrong.ts': "export const count: number = 'text';" });
  expect([build(), build()]).not.toContain(0);
});
