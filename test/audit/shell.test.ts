import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { shellArgv } from '../../audit/shell/argv.ts';
import { checkScript } from '../../audit/shell/check-script.ts';
import { scratch, writeFiles } from '../support/scratch.ts';

const lines = (...each) => each.join('\n');
/** Like a test runner, it dies of a closed pipe, and gives its verdict only after much output. */
const suite = (code) => `sh -c 'seq 100000 || exit 9; exit ${code}'`;

/** A check, its exit code, and perhaps all that it prints. */
const FENCES = [
  [lines('false', 'true'), 1, 'loopd: the check stopped at line 1, which exited 1\n'],
  [lines('true', '(exit 7) # why', 'echo no'), 7, 'loopd: the check stopped at line 2, which exited 7\n'],
  [lines('false && true', 'true'), 1],
  [lines('! echo x | grep -q x', 'true'), 1],
  [lines('! echo x | grep -q y', 'true'), 0],
  [lines('false;', 'true'), 1],
  [lines('true; false', 'true'), 1],
  ['false; true', 0],
  [lines('false; true', 'echo next'), 0, 'next\n'],
  [lines('false; \\', 'true', 'true'), 0],
  [lines('false || true', 'false ||', '  true', 'echo "it\'s" \\', '  done'), 0, "it's done\n"],
  [lines('# false', '', 'echo "a', 'false', 'b" # false'), 0, 'a\nfalse\nb\n'],
  [lines('cat <<E', 'false', 'a | tail', 'E', 'true'), 0, 'false\na | tail\n'],
  [lines("sh <<'E'", 'exit 4', 'E', 'true'), 4],
  [lines('mkdir d', 'cd d', 'echo X=1 >f', '. ./f', 'export X', 'sh -c "echo $X"'), 0, '1\n'],
  [lines('sleep 60 &', 'kill $!', 'false &', 'true'), 0],
  [lines('if false', 'then', '  false', 'elif false', 'then false', 'fi', 'true'), 0],
  [lines('if true; then', '  false', '  true', 'fi'), 1],
  [lines('if false; then :', 'else', '  false', '  true', 'fi >out'), 1],
  [lines('for n in 1 2; do', '  test $n = 2', 'done'), 1],
  [lines('for n in 1 2; do', '  test $n = 2; done'), 1],
  ['for n in 1 2; do test $n = 2; done', 0],
  [lines('seq 2 | while read n; do', '  test $n = 2', 'done', 'true'), 1],
  [lines('for n in 1 2 3; do', '  test $n = 2 && break', '  echo $n', 'done'), 0, '1\n'],
  [lines('false && { echo found; exit 1; }', 'true'), 0],
  [lines('for n in 1 2; do', '  test $n = 3 && exit 1', 'done', 'true'), 0],
  [lines('for n in 1 2; do', '  test $n = 3 && break', 'done', 'true'), 1],
  [lines('true && exit 3', 'true'), 3],
  [lines('case a in', '  a)', '    false', '    true;;', 'esac'), 1],
  [lines('case a in', '  a) true;;', '  b) false;;', 'esac', 'true'), 0],
  [lines('f() {', '  false', '  true', '}', 'f', 'true'), 1],
  [lines('f() {', '  false', '}', 'if f; then exit 9; fi', 'f || echo no'), 0, 'no\n'],
  [lines('(', '  false', '  true', ') || exit 6'), 6],
  [lines('{', '  false', '  echo on', '} || true'), 0, 'on\n'],
  [lines('set +e', '(exit 2)', 'code=$?', 'set -e', 'test $code = 2'), 0],
  [lines('set +e', 'set -e', 'false && true', 'true'), 1],
  [lines('(set +e)', 'false', 'true'), 1],
  [lines('(set -e; false; true)', 'true'), 1],
  [lines('trap "echo tidy" EXIT', 'false', 'true'), 1, 'loopd: the check stopped at line 2, which exited 1\ntidy\n'],
  [lines('no-such-program', 'true'), 127],
];

const PIPES = [
  ['(echo a; exit 3) | tail -5', 3, 'a\n'],
  ['(echo a >&2; exit 3) 2>&1 | tee log | sed s/a/b/ | cut -c1 | sort | cat', 3, 'b\n'],
  ['false|/usr/bin/tail -1', 1],
  ['false | LC_ALL=C command "sort" >out', 1],
  ['false | { head -1; tail -1; }', 1],
  [lines('false |', '  # the end is enough', '  tail'), 1],
  ["false | awk '{ print $1 }'", 1],
  ["false | awk 'END { exit NR }'", 0],
  ['false | tail && echo no', 1, ''],
  ['false | tail || echo yes', 0, 'yes\n'],
  ['false | tail; true', 0],
  ['(true && false | tail)', 1],
  ['(false | cat) | cat', 1],
  ['! false | tail', 0],
  ['if false | tail; then exit 9; fi', 0],
  ['out=$(false | tail)', 1],
  ['out=`seq 3 | tail -1`; echo $out', 0, '3\n'],
  ['false | cat & wait $!', 1],
  [lines('cat - missing 2>/dev/null <<E | tail -1', 'a', 'b', 'E'), 1, 'b\n'],
  ['no-such-program | tail', 127],
  ['echo a | tee no/such/file | tail', 1],
  ['(exit 3) | tee no/such/file', 3],
  ['false; echo $? | cat', 0, '1\n'],
  ['(echo y; false) | grep -q y', 0],
  ['(echo y; false) | tee log | grep -q y', 0],
  ['(echo y; false) | grep y | head -1', 0, 'y\n'],
  ['echo x | grep y | head -1', 1],
  ['(echo y; exit 3) 2>&1 | grep -v noise | tail -5', 3, 'y\n'],
  ['true && (echo y; exit 3) | grep -Ev noise', 3, 'y\n'],
  ['(echo y; exit 3) | grep -qv noise', 0],
  ['! (echo y; exit 3) | grep -v ok', 1],
  ['if (echo y; exit 3) | grep -v ok; then exit 9; fi', 9],
  ['(echo y; exit 3) | grep -v ok && exit 9', 9],
  ['(echo y; false) | grep -v ok; test $? = 1', 1],
  ['jq() { cat; }; (exit 3) | jq .error', 3],
  ['(seq 3; false) | wc -l | grep -q 3', 0],
  ['yes | head -1', 0, 'y\n'],
  ['seq 1000000 | head -1', 0, '1\n'],
  ['seq 1000000000 | head -1', 0, '1\n'],
  ['yes | cat | head -1', 0, 'y\n'],
  ['yes | head -2 | tail -1', 0, 'y\n'],
  ['yes | sh -c "read a; echo \\$a" | tail', 0, 'y\n'],
  ['yes | sh -c "read a; exit 4" | tail', 4],
  ['while true; do echo a; sleep 0.01; done | head -1', 0, 'a\n'],
  ["sh -c 'while :; do echo a; sleep 0.01; done' | head -1", 0, 'a\n'],
  ['echo a >log; tail -f log | head -1', 0, 'a\n'],
  [`${suite(0)} | head -1`, 0, '1\n'],
  [`${suite(5)} | head -1`, 5, '1\n'],
  [`${suite(5)} | tee log | sed 1q`, 5, '1\n'],
  ['set -eu; IFS=:; yes | head -1; (exit 3) | tail; echo no', 3, 'y\n'],
  ['PATH=/nowhere; echo a | /usr/bin/tail', 0, 'a\n'],
  ['exec 8>eight 7>seven; (echo a >&8; echo b >&7; echo c) | tail; cat eight seven', 0, 'c\na\nb\n'],
];

const BASH_ONLY = [
  ['echo X=1 >f; source f && [[ $X == 1 ]]', 0],
  ['(echo a >&2; exit 3) |& tail', 3, 'a\n'],
  ['set -o pipefail; false | grep -vc x | tail', 1],
  ['set -euo pipefail; yes | head -1', 0],
  [lines('(echo y; exit 3) | grep -q y', 'exit $PIPESTATUS'), 3],
  ['(exit 3) | tail; exit $PIPESTATUS', 3],
  ['true | (exit 3) | tail; (( PIPESTATUS[1] == 0 ))', 1],
  [lines('(exit 3) | tail', '(( PIPESTATUS[0] == 3 ))'), 0],
  [lines('(exit 3) | tail', 'true | tail; exit $PIPESTATUS'), 3],
  ['judge() { exit $PIPESTATUS; }; (exit 3) | tail; judge', 3],
  [lines('mkdir d', 'cd $_'), 0],
  [lines('for ((n = 0; n < 2; n++)); do', '  [[ $n == 1 ]]', 'done'), 1],
];

function run(command, { searchPath, env = {}, cwd = scratch() } = {}) {
  const [program, ...args] = shellArgv(checkScript(command).script, searchPath);
  return spawnSync(program, args, {
    cwd,
    env: { PATH: process.env.PATH, ...env },
    encoding: 'utf8',
    maxBuffer: 2 ** 26,
  });
}

describe.each([
  ['bash', undefined, [...FENCES, ...PIPES, ...BASH_ONLY]],
  ['sh', '/nowhere', [...FENCES, ...PIPES]],
])('under %s', (shell, searchPath, cases) => {
  test('it is that shell', () => expect(run('echo $0', { searchPath }).stdout).toBe(`${shell}\n`));

  test.each(cases)('%j exits %i', (command, code, ...[output]) => {
    const { status, stdout } = run(command, { searchPath });
    expect({ status, stdout }).toEqual({ status: code, stdout: output ?? stdout });
  });

  test('any nesting of lines, lists and pipes gives the verdict of its rules', () => {
    const leaf = fc.constantFrom(['true', true], ['echo a', true], ['false', false]);
    const { command } = fc.letrec((tie) => {
      const two = (build) => fc.tuple(tie('command'), tie('command')).map(([[a, x], [b, y]]) => build(a, b, x, y));
      const forms = [
        two((a, b, x, y) => [`( ${a}\n${b}\n)`, x && y]),
        two((a, b, x, y) => [`( for n in 1 2; do\n${a} # c\n${b}\ndone )`, x && y]),
        two((a, b, x, y) => [`{ ${a} && ${b}; }`, x && y]),
        two((a, b, _, y) => [`{ ${a}; ${b}; }`, y]),
        tie('command').map(([a, x]) => [`${a} | tail -1`, x]),
        tie('command').map(([a, x]) => [`${a} 2>&1|head -1`, x]),
        tie('command').map(([a]) => [`${a} | wc -l`, true]),
      ];
      return { command: fc.oneof({ maxDepth: 3 }, leaf, ...forms) };
    });
    const cwd = scratch();
    const holds = ([text, passes]) => run(text, { searchPath, cwd }).status === (passes ? 0 : 1);
    fc.assert(fc.property(command, holds), { seed: 7, numRuns: 30 });
  });
});

test("bash reads none of the user's start-up files, even with a socket for stdin", () => {
  const home = scratch();
  writeFiles(home, { '.bashrc': 'exit 0', start: 'exit 0' });
  const env = { HOME: home, BASH_ENV: join(home, 'start'), SSH_CLIENT: 'a', 'BASH_FUNC_false%%': '() { :; }' };
  expect(run('false', { env }).status).toBe(1);
  expect(run('false; true', { env: { SHELLOPTS: 'errexit' } }).status).toBe(0);
});

test.each([
  [lines('exit 0', 'if ('), 'line 2'],
  ['echo "a', 'line 1'],
  ['a=$(false |)', 'line 1'],
  [lines('cat <<E', '  E', 'false'), 'needs a line with only E'],
])('%j is refused as a syntax error', (command, words) => {
  expect(checkScript(command)).toEqual({ problem: expect.stringContaining(words), isSyntaxError: true });
});
