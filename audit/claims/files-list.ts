import { printable } from '../../protocol/text.ts';

const LABEL =
  /^[\s>#*_`-]*files(?: (?:changed|touched|modified))?[*_`]*\s*(?:\([^)]*\))?(?::[*_]{0,2}(?=\s|$)|:|$)`?(?=\s|$)|^[\s>#*_]*FILES:/i;
const OTHER_LABEL =
  /^[\s>#*_]*(?:[A-Z][A-Z -]{2,}(?:\([^)]*\))?[*_]*:|(?:Drift|Status|Notes?|Summary|Tests?|Checks?)[*_]*:)|^#{1,6} /;
const BULLET = /^\s*(?:[-*+•]|\d+[.)])\s+(?:\[[ x]\]\s+)?/;
const VERB =
  /^[*_]*(?:(?:added|created|new(?: files?)?|modified|changed|updated|edited|deleted|removed|renamed|moved)\b[*_]*(?::[*_]*\s*|\s+|$)|(?:[AMDR]|\?\?):?\s+)/i;
const NOT_TOUCHED =
  /\((?:[^()]*[,;] *)?(?:unchanged|untouched|not (?:changed|modified|touched)|no changes?|read|read.only|reverted)\)|[-–—:] (?:unchanged|untouched|not (?:changed|modified|touched)|no changes?(?: needed)?|read only)\.?$/i;
const NOTHING = /^[\s(*_`]*(?:none|nothing|n\/a|no (?:files?|changes?)|[-–—]\s*$)(?![\w/-]|\.\w)/i;
const ARROW = /->|=>|→/;
const MOST_CLAIMS = 20_000;

/**
 * The paths, folders and globs that a reply lists under `FILES:`, or undefined if it has no such list.
 * `isKnown` says whether a text names a real or a changed path, which settles names with spaces, commas or brackets.
 */
export function readFilesList(reply: string, isKnown: (path: string) => boolean): string[] | undefined {
  const items = listItems(printable(reply).split('\n'));
  if (!items) return undefined;
  const claims = [...new Set(items)].slice(0, MOST_CLAIMS).flatMap((item) => readItem(item.trim(), isKnown));
  return [...new Set(claims)];
}

function listItems(lines: string[]): string[] | undefined {
  const labels: { at: number; fenced: boolean }[] = [];
  let fenced = false;
  lines.forEach((line, at) => {
    if (/^\s*(```|~~~)/.test(line)) fenced = !fenced;
    else if (LABEL.test(line.slice(0, 200))) labels.push({ at, fenced });
  });
  // A list in a code fence may be a quotation, and "Files: 3" may be a tool's output.
  const rank = (label: (typeof labels)[number]) =>
    (lines[label.at]?.includes('FILES') ? 2 : 0) + (label.fenced ? 0 : 1);
  const best = labels.reduce((most, label) => Math.max(most, rank(label)), 1);
  const chosen = labels.filter((label) => rank(label) === best);
  if (chosen.length === 0) return undefined;
  return chosen.flatMap(({ at }, index) => itemsUnder(lines.slice(at, chosen[index + 1]?.at)));
}

function itemsUnder([label = '', ...rest]: string[]): string[] {
  const first = label.replace(LABEL, '').trim();
  const items = first ? [first] : [];
  let afterGap = false;
  let entryIndent = Infinity;
  for (const line of rest) {
    if (line.trim() === '' || /^\s*(```|~~~)/.test(line)) {
      afterGap = items.length > 0;
      continue;
    }
    const listed = BULLET.test(line) || line.startsWith('|');
    const text = line.replace(BULLET, '').trim();
    if (OTHER_LABEL.test(text.slice(0, 200)) && !VERB.test(text) && !/^[A-Z]+:\s/.test(listed ? text : '')) break;
    if (/^[*_]*DRIFT\b/.test(text)) break;
    const pathFirst = /^(?:[`"'*]*`)?[^\s`]*[./][\w*]/.test(text.slice(0, 500).replace(VERB, ''));
    const heading = text.replace(VERB, '') === '';
    const indent = line.search(/\S/);
    // Deeper lines under a file describe it; under a folder or a heading they list files.
    if (indent > entryIndent && !/^[`"']?[^\s`]*\//.test(text)) continue;
    if (indent <= entryIndent)
      entryIndent = listed && pathFirst && !/^\S*\/[`*:]*(?:\s|$)/.test(text) ? indent : Infinity;
    if (!listed && !heading && (afterGap || !(pathFirst || !/\s/.test(text) || items.length === 0))) break;
    items.push(text.startsWith('|') ? (text.split('|')[1] ?? '') : text);
    afterGap = false;
  }
  return items;
}

function readItem(item: string, isKnown: (path: string) => boolean): string[] {
  const whole = [item, item.replace(/^"(.*)"$/, '$1')].find(isKnown);
  if (whole) return [whole];
  if (NOTHING.test(item.slice(0, 200))) return [];
  const claims: string[] = [];
  let inRemark = false;
  for (const piece of splitOutsideBrackets(item.replace(/\[([^\][]{1,300})\]\([^()\s]{1,500}\)/g, '$1'))) {
    const text = piece.trim().slice(0, 1000).replace(/^and /, '');
    if (NOT_TOUCHED.test(text)) continue;
    const { names, remark } = readPiece(isKnown(text) ? text : text.replace(VERB, ''), isKnown);
    // After "a.ts - why", a comma may go on with the reason; only the author's next list entry counts.
    claims.push(...names.filter((name) => !inRemark || (remark && isKnown(name))));
    inRemark ||= remark;
  }
  return claims;
}

/** Reads names from the start of a text, up to the first word that is none. */
function readPiece(piece: string, isKnown: (path: string) => boolean): { names: string[]; remark: boolean } {
  const names: string[] = [];
  const braced = /^(\S*)\{([^\s{]*) (?:=>|->|→) (\S*)\}(\S*)/.exec(piece);
  if (braced) {
    const [, lead, from, to, end] = braced;
    return { names: [from, to].map((part) => `${lead}${part}${end}`.replace('//', '/')), remark: false };
  }
  let rest = piece
    .split(ARROW)
    .map((part) => part.trim())
    .join(' -> ');
  while (rest) {
    const next = nextName(rest, isKnown, names.length === 0);
    if (!next) break;
    names.push(next.name);
    rest = rest.slice(next.length).replace(/^\s*(?:\((?:renamed|moved) from |\([^)]*\)|\[[^\]]*\] )?\s*/, '');
    if (/^(?:[-–—#]+\s|[:—])/.test(rest)) return { names, remark: true };
    rest = rest.replace(/^(?:->|and|to|&|\+)\s+/, '');
  }
  return { names, remark: false };
}

function nextName(text: string, isKnown: (path: string) => boolean, first: boolean) {
  const wrapped = /^(?:\*\*)?(?:`([^`]+)`|"([^"]+)"|'([^']+)')(?:\*\*)?|^\*\*([^*/][^*]*)\*\*/.exec(text);
  const words = text.split(' ', 12);
  const candidates = wrapped
    ? [{ raw: wrapped.slice(1).find(Boolean) ?? '', length: wrapped[0].length }]
    : words.map((_, cut) => words.slice(0, words.length - cut).join(' ')).map((raw) => ({ raw, length: raw.length }));
  for (const { raw, length } of candidates) {
    const name = [raw, bare(raw)].find(isKnown);
    if (name) return { name, length: wrapped ? length : length - (raw.endsWith(':') ? 1 : 0) };
  }
  const spaced = wrapped ? undefined : /^[\w/-]*\/[\w-]+(?: [\w-]+){1,3}\.[a-z]\w*$/.exec(text)?.[0];
  if (spaced) return { name: spaced, length: spaced.length };
  const { raw, length } = candidates.at(-1) ?? { raw: '', length: 0 };
  const name = bare(raw);
  const alone = first && /^(?:[A-Z][a-z]+file|LICENSE|README|CHANGELOG)$/.test(name);
  const pathLike = /\/|\*|\.[A-Za-z][\w-]*$/.test(name) && !/^\(|:\/\/|^(?:e\.g|i\.e|and\/or)$/.test(name);
  return pathLike || alone ? { name, length: !wrapped && raw.endsWith(':') ? length - 1 : length } : undefined;
}

/** Without closing punctuation or a line number. */
function bare(name: string): string {
  const trimmed = name.replace(/(?<=[^.])[.:`]$/, '').replace(/(?::\d+(?:[-:]\d+)?|#L\d+(?:-L?\d+)?)$/, '');
  return trimmed.includes('(') ? trimmed : trimmed.replace(/\)$/, '');
}

function splitOutsideBrackets(text: string): string[] {
  const pieces = [''];
  let depth = 0;
  let inCode = false;
  for (const char of text) {
    if (char === '`') inCode = !inCode;
    else if (!inCode && '({['.includes(char)) depth++;
    else if (!inCode && ')}]'.includes(char)) depth = Math.max(0, depth - 1);
    if (',;'.includes(char) && depth === 0 && !inCode) pieces.push('');
    else pieces[pieces.length - 1] += char;
  }
  return pieces;
}
