/**
 * `name`: written as code, or shaped like an identifier. `not`: a negation. `number` and `switch` (true or false)
 * are the values that two passages can disagree on. `stop`: a word that says nothing about the topic.
 */
export type TokenKind = 'word' | 'name' | 'number' | 'switch' | 'not' | 'stop';

export interface Token {
  kind: TokenKind;
  /** The form that is compared: lower case, stemmed, without separators. */
  term: string;
  written: string;
}

export function tokenize(text: string): Token[] {
  const tokens: Token[] = [];
  const pieces = withoutMarkup(text).split('`');
  for (const [index, piece] of pieces.entries()) {
    const inCode = index % 2 === 1 && index < pieces.length - 1;
    for (const written of piece.match(WORD) ?? []) tokens.push(...read(written, inCode));
  }
  return tokens;
}

export function isTopical({ kind }: Token): boolean {
  return kind === 'word' || kind === 'name';
}

/** What a search matches on: also numbers, the parts of `maxRetries` or `max-retries`, and single Chinese characters. */
export function searchTerms(tokens: readonly Token[]): string[] {
  return tokens.flatMap((token) => {
    if (token.kind === 'stop' || token.kind === 'not') return [];
    const { term, written } = token;
    if (/\p{sc=Han}/u.test(written)) return [term, ...written];
    const parts = token.kind === 'number' ? [] : wordParts(written);
    return parts.length > 1 ? [term, ...parts.map(stem)] : [term];
  });
}

function wordParts(name: string): string[] {
  if (/^[A-Z]?[a-z]*$/.test(name)) return [name.toLowerCase()];
  const spaced = name.replace(/(\p{Ll}|\d)(\p{Lu})/gu, '$1 $2').toLowerCase();
  return spaced.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
}

/** Drops link targets, addresses, and HTML and template tags. */
export function withoutMarkup(text: string): string {
  return text.replace(
    /\{%[^%]*%\}|\]\([^()\s]*(?:\([^()\s]*\))?\)|https?:\/\/[^\s`)>]+|<\/?[a-z]+(?: [^<>=]*=[^<>]*)?>(?![^\s`]{0,200}`)/g,
    ' ',
  );
}

// These scripts put no space between words, so they are read in overlapping pairs of characters.
const UNSPACED = '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}ー\\p{sc=Hangul}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}';
const IS_UNSPACED = new RegExp(`^[${UNSPACED}]`, 'u');
const LETTERS = `(?:[A-Za-z0-9]|(?![${UNSPACED}A-Za-z0-9])[\\p{L}\\p{M}\\p{N}]){1,80}`;
const WORD = new RegExp(`[${UNSPACED}]+|${LETTERS}(?:(?:['’._/@-]|,(?=\\d{3}\\b))${LETTERS})*`, 'gu');

const listOf = (words: string) => new Set(words.split(/\s+/));
const STOP = listOf(`a an the and or but so of to in on at by for from with as into onto about over via per than then
  is are was were be been being am do does did has have had will would shall should can could may might must
  it its it's this that these those there here they them their we our us you your you're i he she his her
  if when unless while which who whose what where how also such e.g i.e etc any some each just`);
const NEGATIONS = listOf('not no never cannot avoid neither nor nicht kein keine nie jamais nunca não не нет');
const CHINESE_NEGATION = /(没有|沒有|[不没沒未无無勿])/;
const NUMBER_WORDS = 'zero _ two three four five six seven eight nine ten eleven twelve'.split(' ');
const NUMBER = /^v?(\d[\d,_]*(?:\.\d+)?(?:e\d+)?)((?:\.(?:\d+|x))*)-?([a-z]{0,7})$/;
// Words that deny another word: "disabled" is "not enabled".
const DENIALS = new Map(
  'disabl:enabl optional:requir unsupport:support disallow:allow forbidden:allow unavailabl:availabl'
    .split(' ')
    .map((pair) => pair.split(':') as [string, string]),
);

const MAX_CACHED = 200_000;
const caches = [new Map<string, Token[]>(), new Map<string, Token[]>()] as const;

// A corpus repeats its words, so sharing their tokens saves most of the time and the memory.
function read(written: string, inCode: boolean): Token[] {
  if (written.charCodeAt(0) > 0xdff && IS_UNSPACED.test(written)) return readUnspaced(written);
  const cache = caches[inCode ? 1 : 0];
  let tokens = cache.get(written);
  if (!tokens) {
    if (cache.size >= MAX_CACHED) cache.clear();
    tokens = classify(written, inCode);
    cache.set(written, tokens);
  }
  return tokens;
}

function classify(written: string, inCode: boolean): Token[] {
  const word = written.normalize('NFKC').toLowerCase().replace('’', "'");
  const token = (kind: TokenKind, term = word): Token => ({ kind, term, written });
  const [, digits, rest, unit] = NUMBER.exec(word) ?? [];
  if (digits) {
    const number = token('number', rest ? digits + rest : String(Number(digits.replace(/[,_]/g, ''))));
    return unit ? [number, { kind: 'word', term: stem(unit), written: unit }] : [number];
  }
  if (word === 'true' || word === 'false') return [token('switch')];
  const term = stem(word.replace(/'s$/, '').replace(/[._/@'-]/g, ''));
  if (inCode) return [token('name', term)];
  if (NEGATIONS.has(word) || word.endsWith("n't")) return [token('not', 'not')];
  if (STOP.has(word)) return [token('stop')];
  if (NUMBER_WORDS.includes(word)) return [token('number', String(NUMBER_WORDS.indexOf(word)))];
  const denied = DENIALS.get(term);
  if (denied) return [token('not', 'not'), token('word', denied)];
  return [token(/\p{Ll}\p{Lu}|[_.@\d]/u.test(written) ? 'name' : 'word', term)];
}

function readUnspaced(run: string): Token[] {
  return run.split(CHINESE_NEGATION).flatMap((piece, index): Token[] => {
    if (index % 2) return [{ kind: 'not', term: 'not', written: piece }];
    const characters = [...piece];
    const pairs = characters.length > 1 ? characters.slice(1).map((next, at) => characters[at] + next) : characters;
    return pairs.map((term) => ({ kind: 'word', term, written: term }));
  });
}

/** Only has to give the forms of one English word the same spelling. */
function stem(word: string): string {
  if (word.length < 4) return word === 'use' ? 'us' : word;
  return word
    .replace(/ie[sd]$/, 'y')
    .replace(/([^su])s$/, '$1')
    .replace(/^([^aeiouy]*[aeiouy].*?)(?:ing|(?<!e)ed)$/, '$1')
    .replace(/e$/, '')
    .replace(/([b-df-hj-np-rt])\1$/, '$1');
}
