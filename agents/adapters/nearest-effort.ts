import { EFFORTS } from '../../protocol/turn.ts';

const LEVELS: readonly string[] = ['minimal', ...EFFORTS];

/** The offered level that is nearest to `effort`, and of two the cheaper. Undefined if no offer names a level. */
export function nearestEffort(effort: string, offered: readonly string[]): string | undefined {
  const distance = (level: string) => Math.abs(LEVELS.indexOf(level) - LEVELS.indexOf(effort));
  return LEVELS.filter((level) => offered.includes(level)).sort((a, b) => distance(a) - distance(b))[0];
}
