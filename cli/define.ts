import { type Command, Option } from 'commander';
import { AGENT_NAMES, type TurnRole } from '../protocol/turn.ts';

export function examples(command: Command, ...lines: string[]): Command {
  return command.addHelpText('after', `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`);
}

export function notebookOption(): Option {
  return new Option('--notebook <dir>', "the notebook's folder, in place of <project>/.loopd/<pairing>");
}

export function agentOption(role: TurnRole, note = ''): Option {
  return new Option(`--${role} <agent>`, `the ${role}'s agent${note}`).choices(AGENT_NAMES);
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
