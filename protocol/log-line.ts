import { oneLine } from './text.ts';

export type Who = 'architect' | 'executor' | 'reviewer' | 'user' | 'loopd';

export function logLine(at: number, who: Who, tag: string, headline: string): string {
  return `## ${isoSeconds(at)} - ${who} [${tag}] - ${oneLine(headline, 400)}`;
}

export function parseLogLine(line: string): { time: string; who: string; tag: string; headline: string } | undefined {
  const [, time, who, tag, headline] = /^## (\S+) - (\w+) \[([^\]]*)\] - (.*)$/.exec(line) ?? [];
  return time && who && tag ? { time, who, tag, headline: headline ?? '' } : undefined;
}

export function isoSeconds(at: number): string {
  return new Date(at).toISOString().replace(/\.\d+Z$/, 'Z');
}
