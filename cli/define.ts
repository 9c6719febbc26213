import { type Command, Option } from 'commander';
import { AGENT_NAMES, type TurnRole } from '../protocol/turn.ts';

export function examples(command: Command, ...lines: string[]): Command {
  return command.addHelpText('after', `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`);
}

export function notebookOption(): Option {
  return new Option('--notebook <dir>', "the notebook's folder, in place of <project>/.loopd/<pairing>");
}

export function configOption(note = '; remembered, until you give `none`'): Option {
  return new Option('--config <file>', `a config file that overrides the others${note}`);
}

/** The ways to leave a daemon running. */
export function backgroundOptions(command: Command): Command {
  return command
    .option('--tmux', 'run in a tmux session, with the log beside it')
    .addOption(new Option('--detach', 'run in the background, and return once it is up').conflicts('tmux'))
    .addOption(new Option('--tell-when-up', 'it is the process that --detach has started').hideHelp());
}

export function agentOption(role: TurnRole, note = ''): Option {
  return new Option(`--${role} <agent>`, `the ${role}'s agent${note}`).choices(AGENT_NAMES);
}

/** The flags that choose a pairing's agents. */
export function agentOptions(command: Command): Command {
  const reviewers = [...AGENT_NAMES.filter((name) => name !== 'external'), 'none'];
  return command
    .addOption(agentOption('architect', '; remembered'))
    .addOption(agentOption('executor', '; remembered'))
    .addOption(agentOption('reviewer', ', who tries the finished work; remembered').choices(reviewers));
}

/** For a flag that may be repeated. */
export const collect = (one: string, all: string[] = []) => [...all, one];

export const FOUND_PROJECT =
  "the project's folder; default: the one that you are in, also from a subfolder or a worktree";

/** The flags from which a brief is made. */
export function briefOptions(command: Command): Command {
  return command
    .option('--goal <text>', 'fill in an unwritten brief with this goal')
    .option('--plan <file>', 'or with this plan: any Markdown, or a prd.json; - for stdin')
    .option('--issue <number|url>', 'or with this GitHub issue, read through gh')
    .option('--check <command>', 'and with this check; may be repeated; default: checks.default', collect)
    .option('--final-check <command>', 'a check that runs only first and last; may be repeated', collect);
}

/** A command that takes `<project> <pairing>`. */
export function pairingCommand(program: Command, name: string, description: string, ...lines: string[]): Command {
  const command = program
    .command(name)
    .description(description)
    .argument('<project>', "the project's folder")
    .argument('<pairing>', "the pairing's name: a-z, 0-9, _ and -")
    .addOption(notebookOption());
  return examples(command, ...lines);
}
