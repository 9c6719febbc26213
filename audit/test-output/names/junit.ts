import { Parser } from 'htmlparser2';
import { isScriptName, STRAY_ERROR } from './node.ts';
import { keptFromRunning, type NamedTests, noTestsYet } from './reader.ts';

const DEEPEST = 100;

interface Suite {
  name: string;
  /** How many failures it says it has, and how many cases with one had been read when it began. */
  declared: number;
  readBefore: number;
}

/** The tests of one JUnit report, or undefined for any other text. The parser is lenient, as reports are often not XML. */
export function readJunit(xml: string): NamedTests | undefined {
  const tests = noTestsYet();
  const suites: Suite[] = [];
  let test: { name: string; isFile: boolean; hasFailed: boolean; isSkipped: boolean; isTodo: boolean } | undefined;
  let [depth, failuresRead, isReport] = [0, 0, false];

  function endTest({ name, isFile, hasFailed, isSkipped, isTodo }: NonNullable<typeof test>): void {
    if (hasFailed) failuresRead++;
    if (isTodo || (isSkipped && !hasFailed)) tests.skipped++;
    else if (isFile && hasFailed) tests.doubts.push(keptFromRunning(name));
    else if (!isFile) {
      tests.ranNames.push(name);
      if (hasFailed) tests.failed.push(name);
    }
  }

  const parser = new Parser(
    {
      onopentag(tag, attributes) {
        const { name = '', classname = '', file = '', failures, errors, message = '', type } = attributes;
        const isSuite = tag === 'testsuites' || tag === 'testsuite';
        if (depth++ === 0) isReport = isSuite;
        if (!isReport || depth > DEEPEST) parser.pause();
        else if (isSuite) {
          const declared = (Number(failures) || 0) + (Number(errors) || 0);
          suites.push({ name: tag === 'testsuite' ? name : '', declared, readBefore: failuresRead });
        } else if (tag === 'testcase') {
          const scope = new Set([file, ...suites.map((suite) => suite.name), classname].filter(Boolean));
          const isFile = isScriptName(name) && (name === classname || suites.every((suite) => !suite.name));
          scope.delete(name);
          test = { name: [...scope, name].join(' > '), isFile, hasFailed: false, isSkipped: false, isTodo: false };
          if (/^(?:initializationError|"(?:before|after) (?:all|each)" hook.*|)$/.test(name)) test.isFile = true;
        } else if (tag === 'failure' || tag === 'error') {
          if (!test) tests.doubts.push(keptFromRunning(suites.at(-1)?.name || 'a suite'));
          else [test.hasFailed, test.isFile] = [true, test.isFile || message === 'collection failure'];
        } else if (test && tag === 'skipped') [test.isSkipped, test.isTodo] = [true, type === 'todo'];
      },
      oncomment(text) {
        if (STRAY_ERROR.test(`#${text}`)) tests.doubts.push('node --test caught an error outside any test');
      },
      onclosetag(tag) {
        depth--;
        if (tag === 'testcase' && test) {
          endTest(test);
          test = undefined;
        }
        const suite = tag === 'testsuites' || tag === 'testsuite' ? suites.pop() : undefined;
        if (suite && suite.declared > failuresRead - suite.readBefore) {
          tests.doubts.push('a JUnit report counts more failures than it names');
        }
      },
    },
    { xmlMode: true },
  );
  // Without `end` the parser closes no tag by itself, so a report that was cut short shows.
  parser.write(xml);
  if (!isReport) return undefined;
  if (depth > 0) tests.doubts.push('a JUnit report is cut short');
  return { ...tests, ran: tests.ranNames.length, failedCount: tests.failed.length };
}

/** The reports among other output. Each starts a line. */
export function readPrintedJunit(output: string): NamedTests[] {
  const reports: NamedTests[] = [];
  let end = 0;
  for (const { index, 1: root } of output.matchAll(/(?:^|\?>)<(testsuites?)[\s>]/gm)) {
    if (index < end) continue;
    const start = output.indexOf('<', index);
    const closing = output.indexOf(`</${root}>`, start);
    end = closing < 0 ? output.length : closing + `</${root}>`.length;
    const report = readJunit(output.slice(start, end));
    if (report) reports.push(report);
  }
  return reports;
}
