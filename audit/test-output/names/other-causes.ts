import { stoppedEarly } from './reader.ts';

/** Lines that tell of a failure which is no test's, from the runners and the tools around them. */
const CAUSES: [RegExp, string][] = [
  [
    /^(?:ERROR: Coverage |FAIL Required test coverage|Jest: (?:Coverage |"[^"]{1,200}" coverage threshold)|[#ℹ] Error: [\d.]+% \w+ coverage)/,
    'a coverage threshold is not met',
  ],
  [/^ ?(?:Error: )?\[?ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL/, stoppedEarly('pnpm', 'add --no-bail')],
  [/^\[(?:ERROR|INFO)\] COMPILATION ERROR|^> Compilation failed/, 'a module does not compile'],
  [/^\[ERROR\] (?:The forked VM terminated|There was (?:an error|a timeout) in the fork)/, 'a test program crashed'],
  [/^\[INFO\] [^.]{1,200}\.{2,200} ?SKIPPED$/, stoppedEarly('Maven', 'add -Dmaven.test.failure.ignore')],
  [/^ ?Exception during run: /, 'Mocha could not load its tests'],
];

export function otherCause(line: string): string | undefined {
  return CAUSES.find(([pattern]) => pattern.test(line))?.[1];
}

/** Matches the line in which npm or pnpm says that one package of a workspace failed. */
export const FAILED_PACKAGE = /^npm (?:error|ERR!) (?:workspace| {2}in workspace:) \S+$|^[^\s:]+ [\w:.-]+: Failed$/;
