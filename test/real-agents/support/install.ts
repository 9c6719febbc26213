import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { installTools } from './tools.ts';

const folder = fileURLToPath(new URL('..', import.meta.url));

/** Installs the pinned CLIs, unless this very lockfile is installed already. It runs once, before the suite. */
export default function install() {
  installTools();
  const lockfile = readFileSync(join(folder, 'package-lock.json'), 'utf8');
  const stamp = join(folder, 'node_modules/.installed-lockfile');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === lockfile) return;
  const npm = (...args) => execFileSync('npm', [...args, '--prefix', folder], { cwd: folder, stdio: ['ignore', 2, 2] });
  // Not `npm ci`, which refuses a lockfile that lacks some platforms' optional builds of opencode.
  npm('install', '--no-save', '--ignore-scripts');
  // These two link their native binary into place; the other install scripts build optional add-ons.
  npm('rebuild', '@anthropic-ai/claude-code', 'opencode-ai');
  writeFileSync(stamp, lockfile);
}
