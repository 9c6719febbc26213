import {
  countOf,
  keptFromRunning,
  type NamedTests,
  type NameReader,
  noTestsYet,
  stoppedEarly,
  unfinished,
} from './reader.ts';

const TOTALS = /^(?:=+ )?(no tests ran|\d+ [a-z ]+(?:, \d+ [a-z ]+)*) in \d+\.\d\ds(?: \([\d:]+\))?(?: =+)?$/;
const IN_SUMMARY = /^(PASSED|FAILED|ERROR|SUBFAILED)\b ?(.*)/;
const VERDICT = / (?:PASSED|FAILED|ERROR|XPASS)(?= |$)/;
const FROM_WORKER = /^\[gw\d+\] \[ *\d+%\] (?:PASSED|FAILED|ERROR|XPASS) (.*)/;

export function pytestNames(): NameReader {
  const finished: NamedTests[] = [];
  let tests = noTestsYet();
  let [listed, summarised] = [new Set<string>(), new Set<string>()];
  let [hasBegun, isInSummary] = [false, false];

  function readSummary(line: string): void {
    const [, verdict, text = ''] = IN_SUMMARY.exec(line) ?? [];
    if (!verdict) return;
    const name = withoutMessage(text);
    if (verdict === 'ERROR' && !name.includes('::')) tests.doubts.push(keptFromRunning(name));
    if (verdict !== 'SUBFAILED') summarised.add(name);
    if (verdict !== 'PASSED') tests.failed.push(name);
  }

  function finish(summary: string): void {
    finished.push({
      ...tests,
      ran: countOf(summary, 'passed', 'failed', 'error', 'errors', 'xpassed'),
      skipped: countOf(summary, 'skipped', 'xfailed', 'deselected'),
      failedCount: countOf(summary, 'failed', 'error', 'errors'),
      ranNames: [...(listed.size ? listed : summarised)],
    });
    [tests, listed, summarised, hasBegun, isInSummary] = [noTestsYet(), new Set(), new Set(), false, false];
  }

  return {
    read(line) {
      const summary = TOTALS.exec(line)?.[1];
      if (summary && /passed|failed|error|skipped|deselected|no tests ran/.test(summary)) return finish(summary);
      if (/^=+ test session starts =/.test(line)) {
        if (hasBegun) finished.push(unfinished('pytest'));
        hasBegun = true;
      } else if (/^=+ short test summary info =/.test(line)) isInSummary = true;
      else if (/^!{3,} (?:xdist.dsession.Interrupted: )?stopping after/.test(line)) {
        tests.doubts.push(stoppedEarly('pytest', 'drop -x and --maxfail'));
      } else if (/^!{3,} Interrupted: \d{1,9} errors? during collection/.test(line)) {
        tests.doubts.unshift('pytest runs no test when a file does not load: add --continue-on-collection-errors');
      } else if (/^!{3,} (?:\S{0,60}(?:Interrupt|Exit)|no tests ran)|^INTERNALERROR>/.test(line)) {
        tests.doubts.push('pytest was interrupted');
      } else if (isInSummary) readSummary(line);
      else {
        const name = FROM_WORKER.exec(line)?.[1] ?? line.slice(0, Math.max(0, line.search(VERDICT)));
        if (name.includes('::')) listed.add(name.split(' <- ')[0] ?? '');
      }
    },
    end: () => [...finished, ...(hasBegun ? [unfinished('pytest')] : [])],
  };
}

/** The message follows ` - `, which a parameter in brackets may hold too. */
function withoutMessage(text: string): string {
  const [dash, bracket] = [text.indexOf(' - '), text.indexOf('[', text.indexOf('::'))];
  if (dash < 0) return text;
  if (bracket < 0 || dash < bracket) return text.slice(0, dash);
  const end = text.indexOf('] - ', bracket);
  return end < 0 ? text : text.slice(0, end + 1);
}
