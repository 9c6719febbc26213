#!/usr/bin/env node
import { readFileSync } from 'node:fs';

// The executable, and the only module that knows more than one front end.
// Imports add up, so each command loads only what it needs, and this one nothing.
const args = process.argv.slice(2);
const { version } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));
if (args.length === 1 && (args[0] === '--version' || args[0] === '-V')) process.stdout.write(`${version}\n`);
else if (!(await plainStatus()))
  await (await import('./cli/program.ts')).main(args, version, () => import('./dashboard/server.ts'));

/** Shell prompts run `status`, and loading the parser is much of its time. Anything unusual takes the usual way. */
async function plainStatus(): Promise<boolean> {
  const [command, ...words] = args.filter((arg, index) => index === 0 || arg !== '--json');
  if (command !== 'status' || words.length > 2 || words.some((word) => word.startsWith('-'))) return false;
  process.stdout.on('error', () => {});
  const { status } = await import('./cli/commands/status.ts');
  return status(words[0], words[1], { json: args.includes('--json') }).then(
    () => true,
    () => false,
  );
}
