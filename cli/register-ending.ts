import type { Command } from 'commander';
import { examples, FOUND_PROJECT, notebookOption, pairingCommand } from './define.ts';

/** The commands for a pairing's result: read it, then land it or throw it away. */
export function registerEnding(program: Command): void {
  examples(program.command('report'), 'loopd report', 'loopd report . csv', 'loopd report . csv --json')
    .description("print one pairing's report, caveats first, or one page on all of them")
    .argument('[project]', FOUND_PROJECT)
    .argument('[pairing]')
    .option('--json', 'print JSON')
    .addOption(notebookOption())
    .action(async (project, pairing, options) =>
      (await import('./commands/report.ts')).report(project, pairing, options),
    );

  pairingCommand(
    program,
    'diff',
    "print the pairing's whole change as a patch",
    'loopd diff . csv --stat',
    'loopd diff . csv > csv.patch',
  )
    .option('--stat', 'list the files, with the lines added and removed')
    .action(async (project, pairing, options) => (await import('./commands/diff.ts')).diff(project, pairing, options));

  pairingCommand(
    program,
    'land',
    'check a complete worktree pairing against its target as that now stands, then merge it',
    'loopd land . csv',
    'loopd land . csv --into release --squash',
    'loopd land . csv --pr',
  )
    .option('--into <branch>', 'the target; default: the branch that it was cut from')
    .option('--squash', 'make one commit, in place of a merge of the steps')
    .option('--pr', 'push the branch and open a pull request through gh, in place of merging')
    .option('-m, --message <text>', "the commit's message, in place of loopd's")
    .action(async (project, pairing, options) => (await import('./commands/land.ts')).land(project, pairing, options));

  pairingCommand(
    program,
    'discard',
    "throw a pairing's work away, with a way back, and free its name",
    'loopd discard . csv',
  )
    .option('-y, --yes', 'do not ask')
    .action(async (project, pairing, options) =>
      (await import('./commands/discard.ts')).discard(project, pairing, options),
    );

  examples(program.command('gc'), 'loopd gc .', 'loopd gc . csv')
    .description('drop the raw output and checkpoints of pairings that have landed or were discarded')
    .argument('[project]', "the project's folder", '.')
    .argument('[pairing]', 'only this one, which may also be complete in your own tree')
    .addOption(notebookOption())
    .action(async (project, pairing, options) => (await import('./commands/gc.ts')).gc(project, pairing, options));
}
