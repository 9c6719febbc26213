import { expect, test } from 'vitest';
import { cronProblem, parseWhen, timezoneProblem, windowOpensAt } from '../../protocol/schedule.ts';

// In 2027 Oslo's clocks skip 02:00-03:00 on 28 March (01:00Z), and repeat it on 31 October (00:00Z to 02:00Z).
const ZONE = 'Europe/Oslo';
const iso = (at) => new Date(at).toISOString().replace(':00.000', '');

test.each([
  ['* 22-23,0-6 * * *', '2027-01-10T12:00Z', '2027-01-10T21:00Z'],
  ['* 22-23,0-6 * * *', '2027-01-10T05:59Z', '2027-01-10T05:59Z'],
  ['* 22-23,0-6 * * *', '2027-03-28T05:00Z', '2027-03-28T20:00Z'],
  ['* 22-23,0-6 * * *', '2027-10-31T00:30Z', '2027-10-31T00:30Z'],
  ['* 22-23,0-6 * * *', '2027-10-31T01:30Z', '2027-10-31T01:30Z'],
  ['* 22-23,0-6 * * *', '2027-10-31T05:30Z', '2027-10-31T05:30Z'],
  ['* 2 * * *', '2027-03-27T23:00Z', '2027-03-29T00:00Z'],
  ['* * * * 6', '2027-01-08T22:59Z', '2027-01-08T23:00Z'],
])('the window %j at %s opens at %s', (window, now, expected) => {
  expect(iso(windowOpensAt(window, Date.parse(now), ZONE))).toBe(expected);
});

test.each([
  ['07:00', '2027-03-27T22:00Z', '2027-03-28T05:00Z'],
  ['7am', '2027-10-30T21:00Z', '2027-10-31T06:00Z'],
  ['12:15 AM', '2027-01-10T12:00Z', '2027-01-10T23:15Z'],
  ['02:30', '2027-03-27T22:00Z', '2027-03-28T01:30Z'],
  ['30 23 * * 1-5', '2027-01-09T12:00Z', '2027-01-11T22:30Z'],
  ['2027-07-01 08:00', '2027-01-01T00:00Z', '2027-07-01T06:00Z'],
  ['2027-03-28T03:30', '2027-01-01T00:00Z', '2027-03-28T01:30Z'],
  ['2027-10-31T02:30', '2027-01-01T00:00Z', '2027-10-31T00:30Z'],
  ['2027-07-01T08:00:00-04:00', '2027-01-01T00:00Z', '2027-07-01T12:00Z'],
])('%j after %s is %s', (when, now, expected) => {
  expect(iso(parseWhen('--at', when, Date.parse(now), ZONE))).toBe(expected);
});

test.each(['', '7', '25:00', '13pm', 'tomorrow', '* *', '2027-02-30T10:00', '0 0 31 2 *'])('%j is no time', (when) => {
  expect(() => parseWhen('--at', when, 0, ZONE)).toThrow(/--at .* is not a time/);
});

test('a short expression and an unknown zone are named', () => {
  expect(cronProblem('22-23')).toMatch(/five fields/);
  expect(timezoneProblem('Europe/Olso')).toMatch(/IANA/);
});

test.each([
  ['H 3 * * *', /a number in place of H/],
  ['0 H(1-5) * * *', /a number in place of H/],
  ['H/10 * * * * *', /a number in place of H/],
  ['* 22-6 * * *', /write 22-6 as 22-23,0-6$/],
  ['0 0 12,23-0 * * *', /write 23-0 as 23,0$/],
  ['0 0 * 11-2 *', /write 11-2 as 11-12,1-2$/],
  ['0 0 * * 5-1', /write 5-1 as 5-6,0-1$/],
  ['* 25-6 * * *', /that can match/],
])('%s is refused with the way out', (expression, advice) => {
  expect(cronProblem(expression, { seconds: true })).toMatch(advice);
});

test('a flag gets the same advice, and the H of a weekday is no random value', () => {
  expect(() => parseWhen('--at', '0 22-6 * * *', 0)).toThrow('22-23,0-6');
  expect(() => parseWhen('--at', 'H 3 * * *', 0)).toThrow('in place of H');
  expect(cronProblem('0 3 * * THU')).toBeUndefined();
});
