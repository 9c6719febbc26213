import type { Runner } from './runner.ts';

const SOME = String.raw`[1-9]\d*`;
const TESTS_RAN = new RegExp(
  `^(?:${[
    `Ran ${SOME} tests? (?:in|across) `, // unittest, Bun
    `${SOME} (?:examples?|tests?|runs?|specs?), \\d+ (?:failures?|assertions?)`, // RSpec, ExUnit, minitest, Jasmine
    `${SOME} tests? passed$|${SOME} passed \\(|ok \\| ${SOME} passed`, // AVA, Playwright, Deno
    `OK \\(${SOME} tests?`, // PHPUnit
    `(?:\\[INFO\\] )?Tests run: ${SOME}`, // Maven
    `Passed! .*Passed: +${SOME}`, // dotnet
    `100% tests passed`, // CTest
    `Summary \\[.*\\] +${SOME} tests? run`, // cargo nextest
    `DONE ${SOME} tests?`, // gotestsum
  ].join('|')})`,
);

/** Runners of which loopd knows only how they say that tests ran, so that an empty one beside them does no harm. */
export const otherRunners: Runner = {
  name: 'another runner',
  newReader: () => (line) => (TESTS_RAN.test(line) ? 'ran' : undefined),
};
