import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createDemoProject } from '../../bootstrap/demo/pair.ts';
import { withSignals } from '../signals.ts';
import { print, style } from '../terminal/style.ts';
import { report } from './report.ts';
import { start } from './start.ts';

export async function demo({ research, keep }: { research?: boolean; keep?: boolean }): Promise<void> {
  if (research) {
    const { runResearchDemo } = await import('../../bootstrap/demo/research.ts');
    return withSignals((signal) => runResearchDemo(Boolean(keep), signal));
  }
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'loopd-demo-')));
  const project = join(root, 'csv-reader');
  process.env.XDG_STATE_HOME = join(root, 'state');
  try {
    mkdirSync(project);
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
  } finally {
    if (!keep) rmSync(root, { recursive: true, force: true });
  }
  if (process.exitCode !== 0) return;
  print(keep ? `\nThe project is kept in ${project}.` : "\nThe demo's project has been removed (--keep keeps it).");
  print(
    `\n${style.bold('To do this with real agents')}, install Claude Code or Codex and log in. Then, in your project:\n`,
  );
  print('  loopd start . my-task --goal "What you want" --check "npm test" --architect claude --executor codex');
}
