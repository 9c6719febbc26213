import { keptFromRunning, type NamedTests, type NameReader, noTestsYet, unfinished } from './reader.ts';

const TAP_OPENING = /^( *)# Subtest: (.*)/;
const TAP_RESULT = /^( *)(ok|not ok) \d+ - (.*)/;
const TAP_DETAIL = /^ +(location|failureType): ['"](.*)/;
const SPEC_LINE = /^( *)([▶✔✖﹣⚠]) (.*)/;
const DURATION = / \(\d{1,9}(?:\.\d{1,20})?ms\)(?= # |$)/;
const POSITION = /:\d{1,9}:\d{1,9}['"]?$/;
const TOTAL = /^[#ℹ] (tests|fail|cancelled|duration_ms) ([\d.]+)$/;
export const STRAY_ERROR = /^ *[#ℹ] (?:Error|Warning): (?:Test |A resource )/;

interface Result {
  /** The names of its suites, and then its own. */
  path: string[];
  outcome: 'passed' | 'failed' | 'skipped';
  hasSubtests: boolean;
  /** It failed, and not only because a subtest did. */
  hasOwnFailure: boolean;
  file?: string;
}

interface Run {
  results: Result[];
  totals: Record<string, number>;
  doubts: string[];
}

/** Node reports a file as a test when it fails outside one, or has none. */
export function isScriptName(name: string): boolean {
  return /\.[cm]?[jt]sx?$/.test(name) && (!name.includes(' ') || /\/|[._-](?:test|spec)\./.test(name));
}

/** `node --test`, with the TAP or the spec reporter. */
export function nodeNames(): NameReader {
  const finished: Run[] = [];
  let run: Run = { results: [], totals: {}, doubts: [] };
  let open: { indent: number; name: string; hasSubtests: boolean }[] = [];
  let isTap = false;
  /** After its totals the spec reporter lists the failures again, with their files. */
  let recap: { unlisted: Map<string, Result[]>; file?: string } | undefined;

  function add(indent: number, name: string, outcome: Result['outcome']): void {
    const own = open.find((each) => each.indent === indent && each.name === name);
    open = open.filter((each) => each.indent < indent);
    for (const suite of open) suite.hasSubtests = true;
    const hasSubtests = own?.hasSubtests ?? false;
    const path = [...open.map((suite) => suite.name), name];
    run.results.push({ path, outcome, hasSubtests, hasOwnFailure: outcome === 'failed' && !hasSubtests });
  }

  function enter(indent: number, name: string): void {
    open = [...open.filter((each) => each.indent < indent).slice(0, 30), { indent, name, hasSubtests: false }];
  }

  function readTap(line: string): void {
    const [, depth, title] = TAP_OPENING.exec(line) ?? [];
    if (depth !== undefined) enter(depth.length, title ?? '');
    const [, indent, verdict, text = ''] = TAP_RESULT.exec(line) ?? [];
    if (indent !== undefined) {
      const directive = text.search(/ # (?:SKIP|TODO|EXPECTED)/);
      if (directive >= 0) add(indent.length, text.slice(0, directive), 'skipped');
      else add(indent.length, text, verdict === 'ok' ? 'passed' : 'failed');
    }
    const [, key, value = ''] = TAP_DETAIL.exec(line) ?? [];
    const last = run.results.at(-1);
    if (last?.outcome !== 'failed') return;
    if (key === 'location') last.file ??= value.replace(POSITION, '');
    if (key === 'failureType' && !value.startsWith('subtestsFailed')) last.hasOwnFailure = true;
  }

  function readSpec(line: string): void {
    if (line === '✖ failing tests:') {
      recap = { unlisted: new Map() };
      for (const result of finished.at(-1)?.results.toReversed() ?? []) {
        const name = result.path.at(-1) ?? '';
        if (result.outcome !== 'failed') continue;
        if (!recap.unlisted.get(name)?.push(result)) recap.unlisted.set(name, [result]);
      }
      return;
    }
    if (recap && line.startsWith('test at ')) recap.file = line.slice('test at '.length).replace(POSITION, '');
    const [, indent, mark, text = ''] = SPEC_LINE.exec(line) ?? [];
    if (indent === undefined) return;
    const duration = DURATION.exec(text);
    const name = duration ? text.slice(0, duration.index) : text;
    const hasDirective = duration && duration.index + duration[0].length < text.length;
    const outcome = hasDirective || mark === '﹣' || mark === '⚠' ? 'skipped' : mark === '✖' ? 'failed' : 'passed';
    if (recap?.file !== undefined) {
      const listed = { hasOwnFailure: true, file: recap.file };
      recap.file = undefined;
      if (outcome !== 'failed') return;
      const result = recap.unlisted.get(name)?.pop();
      if (result) Object.assign(result, listed);
      else finished.at(-1)?.results.push({ path: [name], outcome, hasSubtests: false, ...listed });
    } else if (mark === '▶' && !duration) enter(indent.length, name);
    // Mocha has the same mark for a test that passed, but no fraction of a millisecond.
    else if (mark !== '✔' || duration) add(indent.length, name, outcome);
  }

  return {
    read(line) {
      if (line === 'TAP version 13') {
        if (isTap) run.doubts.push(...unfinished('node --test').doubts);
        isTap = true;
      }
      if (STRAY_ERROR.test(line)) run.doubts.push('node --test caught an error outside any test');
      const [, kind, count] = TOTAL.exec(line) ?? [];
      if (!kind) return isTap ? readTap(line) : readSpec(line);
      run.totals[kind] = Number(count);
      if (kind !== 'duration_ms') return;
      finished.push(run);
      [run, open, isTap] = [{ results: [], totals: {}, doubts: [] }, [], false];
    },
    end: () => [...finished.map(namedTests), ...(isTap ? [unfinished('node --test')] : [])],
  };
}

function namedTests({ results, totals, doubts }: Run): NamedTests {
  const tests = { ...noTestsYet(), doubts };
  for (const { path, outcome, hasSubtests, hasOwnFailure, file } of results) {
    const name = path.join(' > ');
    if (path.length === 1 && !hasSubtests && isScriptName(name)) {
      if (outcome === 'failed') doubts.push(keptFromRunning(name));
      continue;
    }
    if (hasOwnFailure) tests.failed.push(file ? `${file} > ${name}` : name);
    if (hasSubtests) continue;
    if (outcome === 'skipped') tests.skipped++;
    else tests.ranNames.push(name);
  }
  const read = results.filter(({ outcome }) => outcome === 'failed').length;
  const unread = Math.max(0, (totals.fail ?? 0) + (totals.cancelled ?? 0) - read);
  return { ...tests, ran: tests.ranNames.length, failedCount: tests.failed.length + unread };
}
