import { printable, tail } from '../../protocol/text.ts';

const KINDS = 'tests?|examples?|pass(?:ed|ing)?|fail(?:ed|ing|ures?)?|skip(?:ped)?|pending|ignored|todo';
/** As in `12 passed`, and in Node's `# pass 12` or Maven's `Tests run: 12`. */
const COUNT = new RegExp(
  String.raw`(?<![\w.])(?<!ok )\d{1,9} (?:${KINDS})\b|\b(?:${KINDS}|tests run):? \d{1,9}(?=,|$)`,
  'gim',
);
const NONE = /^0 | 0$/;
const MOST = 8;

/** The counts of tests with which an output ends, in the runner's own words; empty if it gives none. */
export function testCounts(output: string): string {
  const counts = printable(tail(output, 4000)).match(COUNT) ?? [];
  const telling = counts.filter((count) => !NONE.test(count));
  return (telling.length ? telling : counts).slice(-MOST).join(', ');
}
