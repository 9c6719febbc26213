import type { Runner } from './runner.ts';

const RESULT = /^test result: \w+\. (\d+) passed; (\d+) failed; \d+ ignored; (\d+) measured/;

/** One result for each library, program, test file and set of doc-tests. */
export const cargoTest: Runner = {
  name: 'cargo test',
  invocation: /\bcargo (?:\+\S+ )?(?:test|t|bench)\b/,
  buildOnly: /--no-run\b|\bcargo (?:\+\S+ )?bench\b/,
  reportsPerPackage: true,
  newReader: () => (line) => {
    const counts = RESULT.exec(line)?.slice(1);
    return counts && (counts.some((count) => count !== '0') ? 'ran' : 'none');
  },
};
