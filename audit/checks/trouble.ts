import { type CheckResult, inline } from '../../protocol/checks.ts';
import { formatDuration } from '../../protocol/duration.ts';
import { oneLine } from '../../protocol/text.ts';

const NOT_FOUND_EXIT = 127;
const NOT_EXECUTABLE_EXIT = 126;
/** The shell's own words, which tell of a missing program even where a later command gave the exit code. */
const SHELL_MISSES =
  /^(?:(?:\/bin\/)?(?:ba)?sh|make): (?!\*)(?:(?:line )?\d+: )?(?:eval: |cd: )?(?:\.: cannot open )?(.{1,200}?): (?:command not found|not found|No such file)/m;
const OTHER_MISSES = [
  /^\S{0,200}python[\d.]{0,6}: No module named (\S{1,100})/m,
  /^\S{0,200}python[\d.]{0,6}: can't open file '(?:[^'\n]{0,400}\/)?([^'\n/]{1,100})'/m,
  // With an empty stack it is the script itself that is missing, and not a module that a test asks for.
  /^Error: Cannot find module '(?:[^'\n]{0,400}\/)?([^'\n/]{1,100})'\n(?:.{1,300}\n){0,15} {2}requireStack: \[\]/m,
  /^error: no such (?:sub)?command: `(\S{1,100})`/m,
  /^npm (?:error|ERR!) enoent Could not read (package\.json)/m,
];
const SCRIPT_MISSING =
  /^npm (?:error|ERR!) [Mm]issing script|ERR_PNPM_NO_SCRIPT|Command ".{1,100}" not found|Couldn't find a script named|No rule to make target .{1,100}\. {2}Stop/m;

/** Says why a check that timed out or was not found before any work may never pass. It fits in a line of the log. */
export function baselineTrouble(
  { command, passed, timedOut, exitCode, output, syntaxError }: CheckResult,
  { timeoutMs, inWorktree }: { timeoutMs: number; inWorktree: boolean },
): string | undefined {
  if (passed) return undefined;
  const check = `before any work, the check \`${oneLine(inline(command), 80)}\``;
  if (timedOut) {
    return (
      `${check} timed out after ${formatDuration(timeoutMs)}. A runner in watch mode never ends: give it CI=true, with ` +
      '`checks: {env: {CI: true}}` in the config. If the check is only slow, raise limits.check_time.'
    );
  }
  // No work can mend this one.
  if (syntaxError) return `${check} has a ${oneLine(syntaxError, 160)}. Correct it in the brief.`;
  const orWork = 'unless the work is yet to create it';
  if (SCRIPT_MISSING.test(output)) return `${check} names a script that was not found. Correct the name, ${orWork}.`;
  if (exitCode === NOT_EXECUTABLE_EXIT) {
    return `${check} could not be run (exit 126): a file that it starts is not executable. Use chmod +x, or name its interpreter.`;
  }
  const missing = [SHELL_MISSES, ...OTHER_MISSES].map((pattern) => pattern.exec(output)?.[1]).find(Boolean);
  if (!missing && exitCode !== NOT_FOUND_EXIT) return undefined;
  const wayOut = inWorktree
    ? 'A new worktree has no installed dependencies or ignored files: install it with worktree.setup, or bring it with worktree.copy'
    : 'Install it, correct its name or set PATH in checks.env';
  return `${check} needs ${missing ? `\`${oneLine(missing, 60)}\`, which` : 'a program that'} was not found. ${wayOut}, ${orWork}.`;
}
