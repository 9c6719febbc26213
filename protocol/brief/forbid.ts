import { oneLine } from '../text.ts';
import { finishesWithin } from '../time-limit.ts';

export type Forbid = { literal: string } | { pattern: string; flags: string };

export function describeForbid(rule: Forbid): string {
  return 'literal' in rule ? `"${rule.literal}"` : `/${rule.pattern}/${rule.flags}`;
}

/** For all rules together: one pattern may backtrack without end, and many slow ones add up. */
const TIME_LIMIT_MS = 2000;

/** Says how a dispatch breaks the first rule that it breaks. Quoted text matches in any letter case. */
export function violation(text: string, rules: readonly Forbid[]): string | undefined {
  if (rules.length === 0) return undefined;
  const plainText = plain(text);
  let name = '';
  let broken: string | undefined;
  const finished = finishesWithin(TIME_LIMIT_MS, () => {
    for (const rule of rules) {
      name = `the brief's rule forbid: ${describeForbid(rule)}`;
      if ('literal' in rule) broken = plainText.includes(plain(rule.literal)) ? `it breaks ${name}` : undefined;
      else broken = patternViolation(text, rule, name);
      if (broken) return;
    }
  });
  return finished ? broken : tooLong(name);
}

function patternViolation(text: string, rule: { pattern: string; flags: string }, name: string): string | undefined {
  try {
    const found = new RegExp(rule.pattern, rule.flags).exec(text)?.[0];
    return found === undefined ? undefined : `it holds "${oneLine(found, 80)}", which breaks ${name}`;
  } catch {
    // Backtracking can exhaust the stack before the time is up.
    return tooLong(name);
  }
}

function tooLong(name: string): string {
  return `${name} took too long to test on it; that pattern, or those before it, need to be simpler`;
}

function plain(text: string): string {
  return text.normalize().toLowerCase().replace(/\s+/g, ' ');
}
