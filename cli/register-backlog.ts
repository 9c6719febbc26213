import { type Command, Option } from 'commander';
import { agentOptions, backgroundOptions, briefOptions, collect, configOption, examples } from './define.ts';

/** The commands for a queue of tickets. */
export function registerBacklog(program: Command): void {
  const add = examples(
    program.command('add'),
    'loopd add . --goal "Parse quoted fields" --check "npm test"',
    'loopd add . export --plan docs/export.md',
    'loopd add . --issue 42 --after export',
  )
    .description('put a new or an existing pairing in the queue; it starts nothing')
    .argument('<project>', "the project's folder")
    .argument('[name]', "the pairing's name: a-z, 0-9, _ and -; default: one made from the goal");
  agentOptions(briefOptions(add))
    .addOption(configOption())
    .option('--after <name>', "start from this pairing's work, once that is complete; may be repeated", collect)
    .addOption(new Option('--worktree', 'every ticket has one').hideHelp())
    .action(async (project, name, options) => (await import('./commands/add.ts')).add(project, name, options));

  const run = examples(
    program.command('run'),
    'loopd run .',
    'loopd run . --into night --jobs 3 --until 07:00 --cost-usd 40 --tmux',
  )
    .description('work through the queue, each ticket in a worktree of its own, and report on them all')
    .argument('<project>', "the project's folder")
    .option('--jobs <n>', 'how many tickets are worked on at once; default: 1')
    .option('--into <branch>', 'land each complete ticket in this branch, which is made from HEAD if it is new')
    .option('--at <when>', 'begin at a clock time, an ISO time or a cron expression')
    .option('--until <when>', 'start no turn after this time, then report and exit 3')
    .option('--cost-usd <dollars>', 'the budget of all tickets together')
    .option('--tokens <n>', 'the same in tokens')
    .addOption(configOption('; each ticket that it starts remembers it'))
    .option('--no-wait', 'exit 3 when all that is left waits for a person');
  backgroundOptions(run)
    .addOption(new Option('--checked', 'the logins and the setup have just been tried').hideHelp())
    .action(async (project, options) => (await import('./commands/run.ts')).run(project, options));
}
