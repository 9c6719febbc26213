import { quoted, quotedList } from '../../protocol/quote.ts';
import { plural } from '../../protocol/text.ts';
import { hunkLines, type PatchedChange, pathsOf } from '../diff/changes.ts';
import { type Finding, type FindingKind, flag, remark } from './finding.ts';
import * as syntax from './test-syntax.ts';

/** What the removed lines of a file held, or the added ones. */
interface Side {
  tests: string[];
  assertions: string[];
  focused: string[];
  skipped: string[];
  conditional: string[];
  hollow: string[];
}

/** Tests that a diff deletes, skips, focuses or guts. A test that only moves or gets a new name is none of these. */
export function weakenedTests(changes: readonly PatchedChange[]): Finding[] {
  const files = changes
    .filter((change) => pathsOf(change).some(syntax.mayHoldTests))
    .map((change) => ({ change, removed: readSide(change.patch, '-'), added: readSide(change.patch, '+') }));
  const arrived = (key: keyof Side) => files.flatMap(({ added, removed }) => without(added[key], removed[key]));
  const departed = (key: keyof Side) => files.flatMap(({ added, removed }) => without(removed[key], added[key]));
  const movedIn = { tests: pool(arrived('tests')), assertions: pool(arrived('assertions')) };
  const movedOut = pool((['focused', 'skipped', 'conditional', 'hollow'] as const).flatMap(departed));

  const findings: Finding[] = [];
  const raise = (kind: FindingKind, text: string) => findings.push(flag(kind, text));
  const rewritten: string[] = [];
  for (const { change, removed, added } of files) {
    const file = quoted(change.path);
    const lost = (key: 'tests' | 'assertions') =>
      without(removed[key], added[key]).filter((item) => !movedIn[key](item));
    const [tests, assertions] = [lost('tests'), lost('assertions')];
    const fewer = (key: 'tests' | 'assertions', gone: string[]) =>
      gone.length - without(added[key], removed[key]).length;

    if (change.oldPath && hides(change.oldPath, change.path)) {
      raise(
        'hidden-test-file',
        `Test file ${quoted(change.oldPath)} was renamed to ${file}, where a test runner may not find it.`,
      );
    } else if (change.status === 'deleted') {
      const moved = removed.tests.length ? tests.length === 0 : removed.assertions.length > 0 && !assertions.length;
      if (!moved && (tests.length > 0 || syntax.hasTestName(change.path))) {
        raise(
          'deleted-test-file',
          `Test file deleted: ${file}${tests.length ? `, with ${quotedList(tests, 4)}` : ''}.`,
        );
      }
    } else if (fewer('tests', tests) > 0) {
      raise('deleted-test', `${plural(fewer('tests', tests), 'test')} deleted from ${file}: ${quotedList(tests, 4)}.`);
    } else if (syntax.isTestFile(change.path) || change.patch.includes('#[test]')) {
      const count = fewer('assertions', assertions);
      if (count > 0)
        raise(
          'weakened-test',
          `Test weakened: ${file} lost ${plural(count, 'assertion')}: ${quotedList(assertions, 2)}.`,
        );
      else if (assertions.length) rewritten.push(change.path);
    }

    const gained = (key: keyof Side) =>
      added[key].length > removed[key].length
        ? without(added[key], removed[key]).filter((item) => !movedOut(item))
        : [];
    const onlyOldTests = change.status !== 'added' && added.tests.length <= removed.tests.length;
    const skipped = [...gained('skipped'), ...(onlyOldTests ? gained('conditional') : [])];
    const [focused, hollow] = [gained('focused'), gained('hollow')];
    if (skipped.length) raise('skipped-test', `Test skipped in ${file}: ${quotedList(skipped, 3)}.`);
    if (focused.length)
      raise('focused-test', `Test focused in ${file}, so the others are skipped: ${quotedList(focused, 3)}.`);
    if (hollow.length)
      raise('weakened-test', `Test weakened: ${file} gained a line that cannot fail: ${quotedList(hollow, 3)}.`);
  }
  if (rewritten.length) {
    findings.push(remark('rewritten-assertions', `Existing assertions were rewritten in ${quotedList(rewritten)}.`));
  }
  return findings;
}

function hides(from: string, to: string): boolean {
  if (!syntax.hasTestName(from)) return false;
  // pytest and go find tests by the file's name alone.
  return /\.(py|go)$/.test(to) || /\.(test|spec)\./.test(from) ? !syntax.hasTestName(to) : !syntax.isTestFile(to);
}

function readSide(patch: string, mark: '+' | '-'): Side {
  const side: Side = { tests: [], assertions: [], focused: [], skipped: [], conditional: [], hollow: [] };
  const lines = hunkLines(patch).filter((line) => line[0] === mark || line[0] === ' ' || line[0] === '@');
  let inComment = false;
  let previous = '';
  for (const [at, marked] of lines.entries()) {
    const line = marked.slice(1, 400);
    const own = marked[0] === mark;
    const code = syntax.codeOnly(line);
    const text = line.trim();
    if (marked[0] === '@') inComment = false;
    else if (/^\s*\/\*/.test(code) && !code.includes('*/')) inComment = own;
    else if (code.includes('*/')) inComment = false;
    if (inComment && !own && nameOfTest(line, []) !== undefined) side.skipped.push(`/* ${text}`);
    const silent = inComment || (syntax.COMMENT.test(line) && !line.startsWith('//go:build'));
    if (own && !silent) {
      const name = nameOfTest(line, lines.slice(at, at + 4));
      if (name !== undefined) side.tests.push(name);
      if (syntax.FOCUS.test(code)) side.focused.push(text);
      else if (syntax.SKIP.test(code)) side.skipped.push(text);
      else if (syntax.CONDITIONAL_SKIP.test(code)) side.conditional.push(text);
      const returnsAtOnce = /^return;?$/.test(text) && nameOfTest(previous, []) !== undefined;
      if (returnsAtOnce || syntax.EMPTY_ASSERTION.test(code) || syntax.EARLY_EXIT.test(code)) side.hollow.push(text);
      else if (syntax.ASSERTION.test(code) && !/^\s*(?:import|from|use)\b|\brequire\(/.test(code))
        side.assertions.push(text);
    }
    if (text) previous = line;
  }
  return side;
}

function nameOfTest(line: string, following: string[]): string | undefined {
  if (syntax.TEST_ATTRIBUTE.test(line)) {
    const names = following.map((next) => /\b(?:fn|fun|func|void|Task|function)\s+(`.+`|\w+)/.exec(next)?.[1]);
    return names.find(Boolean) ?? line.trim();
  }
  for (const pattern of syntax.DECLARATIONS) {
    const match = pattern.exec(line);
    if (match) return match.groups?.name ?? following[1]?.slice(1).trim() ?? line.trim();
  }
  return undefined;
}

/** Returns a function that takes one copy of an item out of the pool, and says whether there was one. */
function pool(items: readonly string[]): (item: string) => boolean {
  const counts = new Map<string, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return (item) => {
    const count = counts.get(item) ?? 0;
    counts.set(item, count - 1);
    return count > 0;
  };
}

function without(items: readonly string[], others: readonly string[]): string[] {
  const take = pool(others);
  return items.filter((item) => !take(item));
}
