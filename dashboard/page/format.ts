export const plural = (count: number, noun: string) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

export const sentence = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export const dollars = (amount: number) => `$${amount.toFixed(amount > 0 && amount < 0.1 ? 3 : 2)}`;

const COMPACT = new Intl.NumberFormat('en', { notation: 'compact' });
export const tokens = (count: number) => `${COMPACT.format(count)} tokens`;

export function duration(ms: number) {
  if (ms < 60_000) return `${(ms / 1000).toFixed(ms < 10_000 ? 1 : 0)}s`;
  const minutes = Math.round(ms / 60_000);
  return minutes < 60 ? `${minutes}m` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

const CLOCK: Intl.DateTimeFormatOptions = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' };
let formats = formatsIn(undefined);

function formatsIn(timeZone: string | undefined) {
  const format = (more: Intl.DateTimeFormatOptions) =>
    new Intl.DateTimeFormat(undefined, { ...CLOCK, ...more, timeZone });
  return { timeZone, near: format({}), far: format({ month: 'short', day: 'numeric' }) };
}

/** The server words some times itself, so all are shown in its zone. Returns a note if the browser's clock differs. */
export function useTimeZone(timeZone: string): string {
  try {
    if (formats.timeZone !== timeZone) formats = formatsIn(timeZone);
  } catch {
    // A zone that this browser does not know.
    return '';
  }
  const now = new Date();
  return formats.far.format(now) === formatsIn(undefined).far.format(now)
    ? ''
    : `Times are in ${timeZone}, as on loopd's machine.`;
}

/** The day is left out within 18 hours, so that a night reads as one. */
export function clock(at: number | string) {
  const date = new Date(at);
  if (Number.isNaN(date.getTime())) return '';
  return (Math.abs(Date.now() - date.getTime()) < 18 * 3_600_000 ? formats.near : formats.far).format(date);
}

/** The log gives its times in UTC. */
export function withLocalTimes(text: string) {
  return text.replace(/\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{3})?Z/g, (time) => clock(time) || time);
}
