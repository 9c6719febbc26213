import { type Fields, fields } from '../events/json.ts';

/** One tool's permission in opencode: patterns in order, of which the last that matches decides. */
export type Rules = [pattern: string, action: 'allow' | 'deny'][];

/** What a `permission` setting says of one tool. Nobody is there to ask, so "ask" denies. */
export function rulesFor(tool: string, permission: Fields, home: string): Rules {
  const rules = Object.entries(permission)
    .filter(([name]) => matches(name, tool))
    .flatMap(([, value]) => Object.entries(asTable(value)))
    .map(([pattern, action]): Rules[number] => [
      // opencode would fill in a `{file:…}`, and it shows the patterns to the model with each refusal.
      pattern.replace(/^(~(?=\/|$)|\$HOME)/, () => home).replaceAll('{', '?'),
      action === 'allow' ? 'allow' : 'deny',
    ]);
  return rules.slice(
    Math.max(
      0,
      rules.findLastIndex(([pattern]) => pattern === '*'),
    ),
  );
}

/** A bare action stands for every pattern. */
export function asTable(value: unknown): Fields {
  return typeof value === 'string' ? { '*': value } : fields(value);
}

export function hasDenial(rules: Rules): boolean {
  return rules.some(([, action]) => action === 'deny');
}

export function allows(rules: Rules, subject: string): boolean {
  return rules.findLast(([pattern]) => matches(pattern, subject))?.[1] !== 'deny';
}

/** As a setting. A repeated pattern must take its last place, which a plain assignment would not give it. */
export function toSetting(rules: Rules): Fields {
  const last = new Map(rules.map(([pattern], index) => [pattern, index]));
  return Object.fromEntries(rules.filter(([pattern], index) => last.get(pattern) === index));
}

/** `*` is any text, slashes included, and `?` is any one character. */
function matches(pattern: string, subject: string): boolean {
  let [inPattern, inSubject, afterStar, starEnd] = [0, 0, -1, 0];
  while (inSubject < subject.length) {
    const sign = pattern[inPattern++];
    if (sign === '*') [afterStar, starEnd] = [inPattern, inSubject];
    else if (sign === '?' || sign === subject[inSubject]) inSubject++;
    else if (afterStar < 0) return false;
    else [inPattern, inSubject] = [afterStar, ++starEnd];
  }
  return /^\**$/.test(pattern.slice(inPattern));
}
