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
const TODAY = new Intl.DateTimeFormat(undefined, CLOCK);
const EARLIER = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', ...CLOCK });

/** The day is left out for the last 18 hours, so that a night reads as one. */
export function clock(at: number | string) {
  const date = new Date(at);
  if (Number.isNaN(date.getTime())) return '';
  return (Date.now() - date.getTime() < 18 * 3_600_000 ? TODAY : EARLIER).format(date);
}
