import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { JsonLines } from '../../agents/events/lines.ts';
import { OutputFile, Tail } from '../../processes/output.ts';
import { MAX_ANSWER_BYTES } from '../../protocol/turn.ts';
import { scratch } from '../support/scratch.ts';

function readLines(text, size) {
  const events = [];
  const lines = new JsonLines((event) => events.push(event));
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += size) lines.write(bytes.subarray(at, at + size));
  lines.flush();
  return events;
}

test('a tail holds the last bytes, however they arrive', () => {
  const property = fc.property(
    fc.array(fc.uint8Array({ maxLength: 40 })),
    fc.integer({ min: 1, max: 30 }),
    (chunks, size) => {
      const tail = new Tail(size);
      for (const chunk of chunks) tail.write(Buffer.from(chunk));
      expect([...tail.bytes()]).toEqual([...Buffer.concat(chunks)].slice(-size));
    },
  );
  fc.assert(property, { seed: 1 });
});

test.each([100, 900, 100_000])('an output file of 1,000 bytes keeps the start and the end of %i', (size) => {
  const path = join(scratch(), 'deep/output.txt');
  const file = new OutputFile(path, 1000);
  const whole = `start${'-'.repeat(size - 8)}end`;
  for (const piece of whole.match(/.{1,77}/g)) file.write(Buffer.from(piece));
  file.close();
  const kept = readFileSync(path, 'utf8');
  expect(Buffer.byteLength(kept)).toBeLessThanOrEqual(1000);
  expect(kept.replace(/\n\[… (\d+) bytes left out …\]\n/, (_, count) => '-'.repeat(count))).toBe(whole);
});

test('events are the same whatever the chunks, the line ends and the noise between them', () => {
  const event = fc.record({ text: fc.string({ unit: 'binary' }), more: fc.constantFrom('\u2028', '\\', '"', '\n') });
  const noise = fc.constantFrom('', 'Warning: "odd\n', '{"torn":"li\n', '[1]\n', '\ufeff');
  const shape = [fc.array(fc.tuple(noise, event)), fc.constantFrom('\n', '\r\n'), fc.integer({ min: 1, max: 50 })];
  const property = fc.property(...shape, (rows, end, size) => {
    const text = rows.map(([before, event]) => before + JSON.stringify(event)).join(end);
    expect(readLines(text, size)).toEqual(rows.map(([, event]) => event));
  });
  fc.assert(property, { seed: 2 });
});

test.each(['x', 'é', '\u0001', 'a"', '\\'])(
  'an overlong string of %j is cut, and the rest of its event is read',
  (unit) => {
    const [event] = readLines(JSON.stringify({ long: unit.repeat(2_000_000), after: 'kept' }), 65_536);
    expect(event.after).toBe('kept');
    expect(event.long.length).toBeLessThan(2_000_000);
    expect(Buffer.byteLength(event.long)).toBeGreaterThan(MAX_ANSWER_BYTES);
  },
);
