import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createDemoProject } from '../../bootstrap/demo/pair.ts';
import { withSignals } from '../signals.ts';
import { print, style } from '../terminal/style.ts';
import { report } from './report.ts';
import { start } from './start.ts';

export async function demo({
  research,
  backlog,
  keep,
}: Partial<Record<'research' | 'backlog' | 'keep', boolean>>): Promise<void> {
  if (research) {
    const { runResearchDemo } = await import('../../bootstrap/demo/research.ts');
    return withSignals((signal) => runResearchDemo(Boolean(keep), signal));
  }
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'loopd-demo-')));
  const project = join(root, backlog ? 'shop' : 'csv-reader');
  process.env.XDG_STATE_HOME = join(root, 'state');
  // The user's own config could bring in a real agent, a notifier or a limit.
  process.env.XDG_CONFIG_HOME = join(root, 'config');
  try {
    mkdirSync(project);
    await (backlog ? (await import('./demo-backlog.ts')).showNight(project) : showPairing(project));
  } finally {
    if (!keep) rmSync(root, { recursive: true, force: true });
  }
  if (process.exitCode !== 0) return;
  print(keep ? `\nThe project is kept in ${project}.` : "\nThe demo's project has been removed (--keep keeps it).");
  print(
    `\n${style.bold('To do this with real agents')}, install Claude Code or Codex and log in. Then, in your project:\n`,
  );
  const task = '--goal "What you want" --check "npm test"';
  print(
    backlog
      ? `  loopd add . ${task}\n  loopd run . --into night --until 07:00 --tmux`
      : `  loopd start . my-task ${task} --architect claude --executor codex`,
  );
}

async function showPairing(project: string): Promise<void> {
  const flags = createDemoProject(project, process.stdout.isTTY ? 1500 : 0);
  print(style.bold('A whole pairing, on a temporary git project with a failing test.'));
  print('The daemon, the checks and the evidence are real. The two agents are scripted: no model, login or network.');
  print('Watch the executor claim to be done when it is not.\n');
  await start(project, 'demo', { ...flags, wait: false });
  if (process.exitCode === 0) {
    print(
      style.bold('\nIn the morning, "loopd report" prints this. It is built from the records, with no model call.\n'),
    );
    await report(project, 'demo', {});
  }
}
