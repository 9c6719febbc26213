import { type Command, Option } from 'commander';
import {
  agentOptions,
  backgroundOptions,
  briefOptions,
  configOption,
  examples,
  FOUND_PROJECT,
  notebookOption,
  pairingCommand,
} from './define.ts';

const steer = () => import('./commands/steer.ts');

/** The commands that run, steer and inspect a pairing. */
export function registerPairing(program: Command): void {
  const start = pairingCommand(
    program,
    'start',
    'run or resume a pairing in the foreground',
    'loopd start . csv --goal "Parse quoted fields" --check "npm test"',
    'loopd start . csv --architect claude --executor codex --worktree',
    'loopd start . csv --tmux --at 23:00 --until 07:00',
    'loopd start . csv --plan specs/csv/tasks.md --check "npm test"',
  );
  backgroundOptions(agentOptions(briefOptions(start)))
    .addOption(configOption())
    .option('--worktree', 'work in a git worktree and branch of its own; remembered')
    .option('--base <branch>', 'cut that worktree from this branch, and land in it; default: the current one')
    .option('--no-wait', 'exit 3 wherever it would wait for a person')
    .addOption(new Option('--json', 'print one event a line, as JSON').conflicts('tmux'))
    .option('--at <when>', 'begin at a clock time, an ISO time or a cron expression')
    .option('--until <when>', 'start no turn after this time, then exit 3')
    .action(async (project, pairing, options) =>
      (await import('./commands/start.ts')).start(project, pairing, options),
    );

  const words = [
    ['pause', 'PAUSE', 'let the running turn finish, then wake nobody', 'loopd pause . csv'],
    ['resume', 'RUN', 'go on, with the config as it is now; a yes to whatever waits', 'loopd resume . csv'],
    ['stop', 'STOP', 'end the running turn now, and the daemon', 'loopd stop . csv "use the old parser instead"'],
  ] as const;
  for (const [name, word, description, example] of words) {
    examples(program.command(name), example, `loopd ${name} .`)
      .description(description)
      .argument('<project>', "the project's folder")
      .argument('[pairing]', "the pairing's name; without one, the project's run and all its daemons")
      .addOption(notebookOption())
      .argument(
        '[text...]',
        `a note for the architect${word === 'STOP' ? ', who reads it before any more work' : "'s next prompt"}`,
      )
      .action(async (project, pairing, text, flags) => (await steer()).control(word, project, pairing, text, flags));
  }
  const verbs = [
    ['answer', "answer the architect's question", 'the answer', '"keep the old flag"'],
    [
      'approve',
      'approve the held dispatch, completion or brief, or end a pause',
      'a note for later; on a completion, only a line in the log',
      '--hold dispatch-3f9a1c07',
    ],
    ['reject', 'turn down the held dispatch or completion', 'the reason, for the architect', '"do not delete src"'],
  ] as const;
  for (const [verb, description, text, example] of verbs) {
    pairingCommand(program, verb, description, `loopd ${verb} . csv ${example}`)
      .argument('[text...]', text)
      .option('--hold <id>', 'refuse unless this hold, as `status` names it, is the open one')
      .action(async (project, pairing, text, flags) => (await steer()).settleHold(verb, project, pairing, text, flags));
  }
  pairingCommand(
    program,
    'say',
    "leave a note for the architect's next prompt",
    'loopd say . csv "no new dependencies"',
    'loopd say . csv --now "wrong file: the parser is in lib/"',
  )
    .argument('<text...>')
    .option('--now', 'end the running turn, keep its work, and wake the architect')
    .action(async (project, pairing, text, flags) => (await steer()).say(project, pairing, text, flags));

  examples(program.command('status'), 'loopd status', 'loopd status . csv --json')
    .description("show one pairing, or all of a project's pairings and jobs")
    .argument('[project]', FOUND_PROJECT)
    .argument('[pairing]')
    .option('--json', 'print JSON')
    .addOption(notebookOption())
    .action(async (project, pairing, options) =>
      (await import('./commands/status.ts')).status(project, pairing, options),
    );

  examples(program.command('wait'), 'loopd wait . csv', 'loopd wait . --timeout 10m --json')
    .description('return when it ends or needs a person, with the status and the exit code of start --no-wait')
    .argument('<project>', "the project's folder")
    .argument('[pairing]', "the pairing's name; without one, the project's run, or else all its pairings")
    .option('--timeout <duration>', 'exit 124 after this long, such as 90s or 2h; the work goes on')
    .option('--json', 'print the status as JSON')
    .addOption(notebookOption())
    .action(async (project, pairing, options) => (await import('./commands/wait.ts')).wait(project, pairing, options));

  pairingCommand(program, 'show', 'print the dispatch, reply, evidence and diff of one step', 'loopd show . csv 3')
    .argument('[n]', "the step's number; default: the latest")
    .option('--json', 'print JSON')
    .action(async (project, pairing, n, options) =>
      (await import('./commands/show.ts')).show(project, pairing, n, options),
    );

  pairingCommand(
    program,
    'rewind',
    'restore the working tree as it stood before a dispatch',
    'loopd rewind . csv 3',
    'loopd rewind . csv undo',
  )
    .argument('<n>', 'the dispatch\'s number, or "undo" to take back the last rewind')
    .option('-y, --yes', 'do not ask')
    .action(async (project, pairing, n, options) =>
      (await import('./commands/rewind.ts')).rewind(project, pairing, n, options),
    );
}
