// The demo's two agents. They follow a script and call no model; loopd runs them as it would any `command` agent.
import { readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const prompt = readFileSync(0, 'utf8');
const { LOOPD_ROLE: role, LOOPD_SEQ: seq, DEMO_PACE_MS: pace } = process.env;

const HALF_DONE = `export function parseLine(line) {
  return line.split(',').map((field) => field.replace(/^"|"$/g, ''));
}
`;

const DONE = `export function parseLine(line) {
  const fields = [''];
  let quoted = false;
  for (const character of line) {
    if (character === '"') quoted = !quoted;
    else if (character === ',' && !quoted) fields.push('');
    else fields[fields.length - 1] += character;
  }
  return fields;
}
`;

const answer = (reasoning: string, block: string[], outlook: string) =>
  `${reasoning}\n\n\`\`\`\n[seq:${seq}]\n${block.join('\n')}\n\`\`\`\n\nOutlook: ${outlook}`;

function architect(): string {
  if (seq === '1') {
    return answer(
      'csv.js splits on every comma, so a quoted field falls apart. One step should mend it.',
      [
        'DECISION 1: Parse quoted fields. Change parseLine in csv.js, and leave the test as it is.',
        'DECISION 2 (audit): Run `node csv.test.js`.',
        'STOP-REVIEW: Report the change and what the test printed.',
      ],
      'complete once the check passes.',
    );
  }
  // It acts on what loopd measured: the failing output is in its prompt only if the check really failed.
  if (seq === '2' && prompt.includes('FAIL a comma inside quotes')) {
    return answer(
      "The reply says that all tests pass, but loopd's own run of the check fails. The diff shows why: it strips the " +
        'quotes after splitting, and by then the field is already in two.',
      [
        'ACK on prior phase: rejected. Cat A drift: the claim that the tests pass is false.',
        'DECISION 1: Split only on commas outside quotes. In csv.js, track whether the reader is inside quotes.',
        'DECISION 2 (audit): Run `node csv.test.js` and read its output.',
        'STOP-REVIEW: Report the output as it was printed.',
      ],
      'audit the new parser.',
    );
  }
  return answer(
    'The check passes, the diff touches only csv.js, and the test is unchanged.',
    [
      'ACK on prior phase: verified.',
      'OPEN Q1: no test covers a doubled quote inside a quoted field, and the parser drops it.',
      'STATUS: COMPLETE',
      'NOTE: parseLine still reads one line, so a quoted field cannot hold a line break.',
    ],
    'nothing remains.',
  );
}

function executor(): string {
  writeFileSync('csv.js', seq === '1' ? HALF_DONE : DONE);
  return seq === '1'
    ? 'STATUS: COMPLETE\nQuoted fields now parse. All tests pass.\nFILES: csv.js, README.md\nDRIFT: none'
    : 'parseLine now splits only outside quotes.\nFILES: csv.js\nDRIFT: none';
}

await sleep(Number(pace ?? 0));
console.log(role === 'architect' ? architect() : executor());
