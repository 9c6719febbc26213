import { CronExpressionParser } from 'cron-parser';
import { errorMessage, LoopdError } from './errors.ts';

// Callers keep instants and compare them with the wall clock at each tick. A timer alone would run late by
// however long a laptop slept.

const MINUTE = 60_000;
/** The lowest and highest value of the second, minute, hour, day, month and weekday. */
const FIELD_BOUNDS = [
  [0, 59],
  [0, 59],
  [0, 23],
  [1, 31],
  [1, 12],
  [0, 6],
] as const;

/** The first instant of a cron expression after `after`. For a recurring job, pass its last scheduled instant. */
export function nextCron(expression: string, after: number, timezone?: string): number {
  return CronExpressionParser.parse(expression, { currentDate: after, tz: timezone }).next().getTime();
}

/** `now` if this minute is in the window, else when it next opens. */
export function windowOpensAt(window: string, now: number, timezone?: string): number {
  // Matched on the clock's face, so that the hour that autumn repeats is open both times.
  const face = CronExpressionParser.parse(window, { tz: 'UTC' });
  const isOpen = (at: number) => face.includesDate(new Date(Math.floor(clockFace(at, timezone) / MINUTE) * MINUTE));
  if (isOpen(now)) return now;
  const next = nextCron(window, now, timezone);
  // cron-parser moves a time that spring skips into the following hour, which is outside the window.
  return isOpen(next) ? next : nextCron(window, next + 60 * MINUTE - 1, timezone);
}

/** Why a cron expression cannot be used, if it cannot. The parser by itself accepts short and empty ones. */
export function cronProblem(expression: string, { seconds = false } = {}): string | undefined {
  const fields = fieldsOf(expression);
  const complete = fields.length === 5 || (seconds && fields.length === 6) || /^@[a-z]+$/.test(expression);
  if (!complete) return 'expected a cron expression of five fields: minute hour day month weekday';
  if (/\bH\b/.test(expression)) return 'expected a number in place of H, which would be another time at each reading';
  try {
    nextCron(expression, 0, 'UTC');
    return undefined;
  } catch (error) {
    return wrappingProblem(fields) ?? `expected a cron expression that can match (${errorMessage(error)})`;
  }
}

function fieldsOf(expression: string): string[] {
  return expression.trim().split(/\s+/);
}

function wrappingProblem(fields: string[]): string | undefined {
  const span = (from: number, to: number) => (from === to ? `${from}` : `${from}-${to}`);
  for (const [index, [lowest, highest]] of FIELD_BOUNDS.slice(-fields.length).entries()) {
    for (const range of fields[index]?.split(',') ?? []) {
      const [from = 0, to = 0] = /^\d+-\d+$/.test(range) ? range.split('-').map(Number) : [];
      if (from <= to || from > highest || to < lowest) continue;
      return `expected ranges that run upwards: write ${range} as ${span(from, highest)},${span(lowest, to)}`;
    }
  }
  return undefined;
}

export function timezoneProblem(timezone: string): string | undefined {
  try {
    clockFace(0, timezone);
    return undefined;
  } catch {
    return 'expected an IANA time zone such as Europe/Oslo';
  }
}

/** Reads the WHEN of `--at` or `--until`. A clock time or a cron expression means its first instant after `after`. */
export function parseWhen(flag: string, text: string, after: number, timezone?: string): number {
  const when = text.trim();
  const at = clockTime(when, after, timezone) ?? isoTime(when, timezone);
  if (at !== undefined) return at;
  const problem = cronProblem(when);
  if (!problem) return nextCron(when, after, timezone);
  if (fieldsOf(when).length === 5 && when.includes('*')) {
    throw new LoopdError(`${flag} "${text}" is not a time: ${problem}.`);
  }
  throw new LoopdError(
    `${flag} "${text}" is not a time. Give a clock time (23:30, 7am), an ISO time (2030-01-31T23:30) ` +
      'or a cron expression of five fields ("30 23 * * 1-5").',
  );
}

function clockTime(text: string, after: number, timezone?: string): number | undefined {
  const [, hours, minutes, half] = /^(\d{1,2})(?::([0-5]\d))?\s*([ap]m)?$/i.exec(text) ?? [];
  if (!hours || !(minutes || half) || Number(hours) > (half ? 12 : 23)) return undefined;
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === 'pm' ? 12 : 0) : Number(hours);
  return nextCron(`${Number(minutes ?? 0)} ${hour} * * *`, after, timezone);
}

function isoTime(text: string, timezone?: string): number | undefined {
  const pattern = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)\s*(Z|[+-]\d\d:?\d\d)?)?$/i;
  const [, date, time = '00:00', offset] = pattern.exec(text) ?? [];
  const face = Date.parse(`${date}T${time}Z`);
  if (!date || Number.isNaN(face) || !new Date(face).toISOString().startsWith(date)) return undefined;
  if (offset) return Date.parse(`${date}T${time}${offset.toUpperCase()}`) || undefined;
  // The zone's offset a day before and a day after: they differ only around a clock change.
  const [early = face, late = face] = [-1, 1].map((days) => {
    const near = face + days * 24 * 60 * MINUTE;
    return face - (clockFace(near, timezone) - near);
  });
  return clockFace(early, timezone) !== face && clockFace(late, timezone) === face ? late : early;
}

/** What a clock in the zone shows at an instant, written as if it were UTC. */
function clockFace(at: number, timeZone?: string): number {
  const name = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' }).format(at);
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(name) ?? [];
  return at + (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE;
}
