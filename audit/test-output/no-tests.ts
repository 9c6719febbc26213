import { posix } from 'node:path';
import type { NoTests } from '../../protocol/checks.ts';
import { type ReadFile, reachOf } from '../checks/reach.ts';
import type { Report, Runner } from './runner.ts';
import { type Reports, someTestRan } from './stream.ts';

const LONGEST_COMMAND = 2000;
const TEST_SCRIPT = /\b(?:npm|pnpm|yarn|make) (?:run )?test\b/;
const FAILURE_IGNORED = /\|\| ?(?:true|:|exit 0) ?\)?$/;
const CUT = /\|&? ?(?:[^\s|]*\/)?(?:head|tail)\b/;
const SHOWS_PART_OF_FILE = /^[({ ]{0,4}(?:head|tail) /;

/**
 * Whether the runners of a check all reported that they ran no test. One report of a test that ran outweighs the rest,
 * which may be an empty package, or words that a test printed.
 */
export async function findNoTests(command: string, reports: Reports, read: ReadFile): Promise<NoTests | undefined> {
  if (reports.size === 0 || someTestRan(reports)) return undefined;
  const reach = await reachOf(command, read);
  const folders = new Set(['.', ...[...reach.parts.values()].map(({ path }) => posix.dirname(path))]);
  const commands = reach.commands.flatMap(simpleCommands);
  // loopd gets a copy of what goes into the check's own `| tail`, but not of one in a script or before a `| grep`.
  const cut = [
    ...reach.commands.slice(1).flatMap(simpleCommands),
    ...simpleCommands(command).filter((each) => /\| ?[ef]?grep\b[^|]*$|sh -c /.test(each)),
  ].filter((each) => CUT.test(each));
  const showsPartOfFile = commands.some((each) => SHOWS_PART_OF_FILE.test(each));

  const empty: { name: string; allowed: boolean }[] = [];
  for (const [runner, said] of reports) {
    const invocations = commands.filter((each) => runner.invocation?.test(each));
    if (said.has('only-files') && !commands.some((each) => runner.nameFilter?.test(each))) return undefined;
    const isCut = showsPartOfFile || cut.some((each) => runner.invocation?.test(each));
    if (runner.reportsPerPackage && isCut) return undefined;
    if (invocations.length > 0 && invocations.every((each) => runner.buildOnly?.test(each))) continue;
    const paths = [...folders].flatMap((folder) => runner.settingsFiles?.map((name) => posix.join(folder, name)) ?? []);
    const settings = await Promise.all(paths.map(async (path) => withoutComments((await read(path)) ?? '')));
    const texts = [...reach.commands.map(withoutComments), ...settings.map(withoutScripts)];
    empty.push({ name: runner.name, allowed: isAllowed(runner, said, commands, texts) });
  }
  if (empty.length === 0) return undefined;
  return { runners: empty.map(({ name }) => name), allowed: empty.every(({ allowed }) => allowed) };
}

function isAllowed(runner: Runner, said: Set<Report>, commands: string[], texts: string[]): boolean {
  if (said.has('none-allowed') && said.size === 1) return true;
  if (texts.some((text) => runner.toldToPass?.test(text))) return true;
  return commands.some(
    (each) => FAILURE_IGNORED.test(each) && (runner.invocation?.test(each) || TEST_SCRIPT.test(each)),
  );
}

/** Each with the pipes and the `||` that follow it. */
function simpleCommands(script: string): string[] {
  return withoutComments(script)
    .replaceAll('\\\n', ' ')
    .split(/\n|;|&&/)
    .map((each) => each.slice(0, LONGEST_COMMAND).replace(/\s+/g, ' ').trim());
}

function withoutComments(text: string): string {
  return text.replace(/^[\t ]*(?:#|\/\/).*/gm, '');
}

/** A flag in a package script counts only if the check runs that script. */
function withoutScripts(settings: string): string {
  return settings.replace(/--(?:pass-?with-?no-?tests|no-fail-zero)/gi, '');
}
