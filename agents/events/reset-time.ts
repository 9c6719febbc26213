const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
const UNIT_MS: Record<string, number> = { d: DAY, h: 60 * MINUTE, m: MINUTE, s: 1000 };
const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];

const LEAD = /\b(?:resets?|try again|retry|until|available again|regain access)\b(.*)/is;
const AMOUNT =
  /(?<!\d)(\d+(?:\.\d+)?) ?(ms|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])/gi;
const DATE = new RegExp(String.raw`\b(${MONTHS.join('|')})[a-z]* (\d{1,2})(?:st|nd|rd|th)?\b(?:,? (\d{4}))?`, 'i');
const CLOCK = /\b(\d{1,2})(?=:\d\d|\s?[ap]m\b)(?::(\d\d))?(?::(\d\d))?\s?([ap]m)?/i;

/** When a provider's notice says that a limit ends, in epoch milliseconds. A bare clock time is local. */
export function readResetTime(notice: string, now: number): number | undefined {
  const epoch = /(?:\||resets?(?: at)?:? )(\d{10}|\d{13})\b/i.exec(notice)?.[1];
  if (epoch) return Number(epoch) * (epoch.length === 10 ? 1000 : 1);
  const when = LEAD.exec(notice)?.[1] ?? '';
  const iso = /(\d{4}-\d\d-\d\d)(?:T| at | )(\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|UTC|[+-]\d\d:?\d\d)?/.exec(when);
  if (iso) return Date.parse(`${iso[1]}T${iso[2]}${iso[3]?.replace('UTC', 'Z') ?? ''}`) || undefined;
  return /^\W*(in|after)\b/i.test(when) ? afterDelay(when, now) : atClockTime(when, now);
}

function afterDelay(when: string, now: number): number | undefined {
  let delay = 0;
  for (const [, amount, unit = ''] of when.toLowerCase().matchAll(AMOUNT)) {
    delay += Number(amount) * (unit === 'ms' ? 1 : (UNIT_MS[unit.charAt(0)] ?? 0));
  }
  return delay > 0 ? now + Math.ceil(delay) : undefined;
}

function atClockTime(when: string, now: number): number | undefined {
  const clock = CLOCK.exec(when);
  if (!clock) return undefined;
  const [, hours, minutes = 0, seconds = 0, half] = clock;
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
  const offsetAt = zoneOffset(/\b(UTC|GMT|[A-Z][a-z]+\/[A-Z][\w/-]+)/.exec(when)?.[1]);
  const today = new Date(now + offsetAt(now));
  const date = DATE.exec(when);
  const instant = (later: number) => {
    const year = date?.[3] ? Number(date[3]) : today.getUTCFullYear() + (date ? later : 0);
    const month = date ? MONTHS.indexOf(String(date[1]).toLowerCase()) : today.getUTCMonth();
    const day = date ? Number(date[2]) : today.getUTCDate() + later;
    const wall = Date.UTC(year, month, day, hour, Number(minutes), Number(seconds));
    return wall - offsetAt(wall - offsetAt(wall));
  };
  // A time that has only just passed was rounded down; it does not mean tomorrow, or next year.
  return instant(instant(0) > now - (date ? 30 * DAY : 5 * MINUTE) ? 0 : 1);
}

function zoneOffset(timeZone: string | undefined): (at: number) => number {
  const local = (at: number) => -new Date(at).getTimezoneOffset() * MINUTE;
  if (!timeZone) return local;
  try {
    const format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
    return (at) => {
      const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(at)) ?? [];
      return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE;
    };
  } catch {
    return local;
  }
}
