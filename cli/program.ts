import { Command, CommanderError } from 'commander';
import { explainDiskFault } from '../notebooks/files.ts';
import { EXIT, LoopdError } from '../protocol/errors.ts';
import { printable } from '../protocol/text.ts';
import type { LoadDashboard } from './commands/ui.ts';
import { registerBacklog } from './register-backlog.ts';
import { registerEnding } from './register-ending.ts';
import { registerPairing } from './register-pairing.ts';
import { registerSetup } from './register-setup.ts';
import { endOutput, neverWaitForReader } from './terminal/output.ts';

/** Even their refusals wait for no reader. A research command joins them once it runs a job. */
const LONG_COMMANDS = ['start', 'run', 'land', 'draft', 'ui', 'demo'];

/** Runs one command line, and sets the exit code. */
export async function main(args: string[], version: string, loadDashboard: LoadDashboard): Promise<void> {
  // A closed terminal or pipe must not end a pairing halfway through a write.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  if (LONG_COMMANDS.includes(args[0] ?? '')) neverWaitForReader();
  const program = new Command('loopd')
    .description('Pairs two coding agents on one project: an architect plans and audits, an executor does each step.')
    .version(version)
    .exitOverride()
    .showHelpAfterError('Add --help for the usage and examples.')
    .addHelpText('after', EPILOGUE);
  registerPairing(program);
  registerBacklog(program);
  registerEnding(program);
  registerSetup(program, loadDashboard);
  const known = program.commands.some((command) => command.name() === args[0]);
  if (!known) (await import('./research/index.ts')).registerResearch(program);
  try {
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    process.exitCode = report(explainDiskFault(error));
  }
  endOutput();
}

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT.refused;
  if (error instanceof LoopdError) {
    process.stderr.write(`loopd: ${printable(error.message)}\n`);
    return error.exitCode;
  }
  const trace = error instanceof Error ? error.stack : String(error);
  process.stderr.write(`loopd failed unexpectedly. What it had recorded is safe; run the command again.\n${trace}\n`);
  return EXIT.failed;
}

const EPILOGUE = `
Examples:
  loopd demo
  loopd start . csv --goal "Parse quoted fields" --check "npm test"
  loopd add . --plan plan.md && loopd run . --into night
  loopd status
  loopd report . csv

Exit codes: 0 complete, 1 loopd failed, 2 refused, 3 needs a person, 4 stopped by STOP, 124 wait timed out,
128+n after signal n.`;
