import { execFileSync } from 'node:child_process';
import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { endWithin } from './processes.ts';

const TOOLS = 'node git sh bash env cat grep sed ls rm mv cp mkdir touch sleep head tail tr wc seq yes setsid nohup ps';
const TOOL_PATHS = TOOLS.split(' ').flatMap((tool) => {
  const candidates = process.env.PATH.split(delimiter).map((folder) => resolve(folder, tool));
  return candidates.find((path) => existsSync(path)) ?? [];
});

/** A folder that is removed when the running test ends. */
export function scratch() {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'loopd-test-')));
  onTestFinished(async () => {
    // A child job outlives its killed daemon for a moment, and would write into the folder while it is removed.
    await until(() => !endWithin(dir));
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  });
  return dir;
}

export function writeFiles(dir, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
}

/** An environment with nothing of the developer's. Its PATH has node, git and the shell tools, and no agent CLI. */
export function cleanEnv(home, extra = {}) {
  const bin = join(home, 'bin');
  mkdirSync(bin, { recursive: true });
  for (const path of TOOL_PATHS) {
    const link = join(bin, basename(path));
    if (lstatSync(link, { throwIfNoEntry: false })) unlinkSync(link);
    symlinkSync(path, link);
  }
  return { HOME: home, PATH: bin, LANG: 'C.UTF-8', TZ: 'UTC', GIT_CONFIG_NOSYSTEM: '1', ...extra };
}

export function git(dir, ...args) {
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', '-c', 'init.defaultBranch=main'];
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  return execFileSync('git', [...identity, ...args], { cwd: dir, env, encoding: 'utf8', stdio: 'pipe' }).trim();
}

/** Waits for a condition. The deadline only turns a hang into a failure; it measures nothing. */
export async function until(condition, what = String(condition)) {
  const deadline = Date.now() + 60_000;
  for (;;) {
    const value = await condition();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}`);
    await sleep(20);
  }
}
