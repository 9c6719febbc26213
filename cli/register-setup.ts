import { type Command, Option } from 'commander';
import type { LoadDashboard } from './commands/ui.ts';
import { agentOption, configOption, examples, FOUND_PROJECT, notebookOption, pairingCommand } from './define.ts';

const setup = () => import('./commands/setup.ts');

/** The commands for getting started. */
export function registerSetup(program: Command, loadDashboard: LoadDashboard): void {
  pairingCommand(program, 'init', "create a pairing's notebook; it overwrites nothing", 'loopd init . csv').action(
    async (project, pairing, { notebook }) => (await setup()).init(project, pairing, notebook),
  );

  pairingCommand(
    program,
    'draft',
    'have the architect draft brief.md for you to review; it starts nothing',
    'loopd draft . csv notes.md',
    'echo "quoted fields break the import" | loopd draft . csv -',
  )
    .argument('[notes]', 'a file with your notes, or - for stdin')
    .addOption(agentOption('architect'))
    .action(async (project, pairing, notes, options) =>
      (await import('./commands/draft.ts')).draft(project, pairing, notes, options),
    );

  examples(program.command('doctor'), 'loopd doctor', 'loopd doctor . csv --probe')
    .description('check the tools, agents, config and notebooks, and say how to mend each problem')
    .argument('[project]', FOUND_PROJECT)
    .argument('[pairing]', 'check only this pairing')
    .option('--probe', 'also run one tiny turn for each role; it is billed like any other')
    .option('--notify', 'also send a test through each channel: ntfy, the webhook and the notify program')
    .addOption(configOption(''))
    .option('--json', 'print JSON')
    .addOption(notebookOption())
    .action(async (project, pairing, options) =>
      (await import('./commands/doctor.ts')).doctor(project, pairing, options),
    );

  examples(program.command('ui'), 'loopd ui', 'loopd ui ~/shop --port 7777')
    .description("serve a live page of the project's pairings and research, on this machine only")
    .argument('[project]', FOUND_PROJECT)
    .argument('[pairing]', 'the pairing to open first')
    .option('--port <port>', 'listen on this port; default: a free one')
    .addOption(notebookOption())
    .action(async (project, pairing, options) =>
      (await import('./commands/ui.ts')).ui(loadDashboard, project, pairing, options),
    );

  examples(program.command('demo'), 'loopd demo', 'loopd demo --backlog', 'loopd demo --research')
    .description('watch a whole pairing with scripted agents; no login, no network')
    .addOption(new Option('--backlog', 'watch a night with four tickets instead').conflicts('research'))
    .option('--research', 'watch a research job instead')
    .option('--keep', "keep the demo's project, to look at its notebook")
    .action(async (options) => (await import('./commands/demo.ts')).demo(options));

  const skills = examples(program.command('skills'), 'loopd skills install').description(
    'instructions for an interactive agent: to operate loopd for you, or to play an external role',
  );
  examples(skills.command('install'), 'loopd skills install', 'loopd skills install --dir .claude/skills')
    .description('install them in ~/.claude/skills and ~/.agents/skills')
    .option('--dir <dir>', 'install them in this folder instead')
    .option('--force', 'replace copies that differ')
    .action(async (options) => (await setup()).skills(options));

  examples(program.command('schema'), 'loopd schema > loopd.schema.json')
    .description("print the config's JSON Schema, for an editor")
    .action(async () => (await setup()).schema());
}
