import type { Passage } from '../text/passages.ts';

export interface Mention {
  kind: 'flag' | 'file' | 'link' | 'command' | 'symbol';
  name: string;
  /** The command line that it is part of, as words. */
  command: string[];
}

const FLAG = /(?<![\w-])--[a-z][a-z0-9]*(?:[-_][a-z0-9]+)*(?![\w<*-])/gi;
const PATH = /^(?:[\w.-]+\/)*(?:[\w.-]*\w\.[a-z]{1,5}|[\w.-]+\/)$/i;
const EXTENSION =
  /\.([cm]?[jt]sx?|json|ya?ml|toml|md|txt|rst|py|rb|go|rs|java|kt|sh|sql|css|html|ini|cfg|conf|[ch](pp)?)$/;
const SYMBOL = /^(?:[\w$]+\.)*([A-Za-z_][\w-]*)(\(.*\))?$/;
const SCRIPT = /^(?:(?:npm|pnpm|yarn|bun) run|make|just) ([a-z][\w:-]*)(?= |$)/;

/** The files, commands, flags and symbols that a passage names. */
export function mentionsIn({ text, kind }: Passage): Mention[] {
  if (kind === 'code') return text.split('\n').flatMap((line) => inCommandLine(line.replace(/^\s*\$ /, '')));
  if (!/`|--|\]\(|\w\/\w/.test(text)) return [];
  const mentions: Mention[] = [];
  for (const [, target = ''] of text.matchAll(/\]\((?![a-z]+:|\/)([\w./-]+\.\w+)[)#]/g)) {
    mentions.push({ kind: 'link', name: target, command: [] });
  }
  // A name that links to another site is that site's.
  const own = text.replace(/\[[^[\]]*\]\((?:https?:)[^)]*\)|\]\([^)]*\)|https?:\S+/g, ' ');
  for (const [index, piece] of own.split('`').entries()) {
    mentions.push(...(index % 2 ? inCodeSpan(piece.trim(), kind === 'heading') : inProse(piece)));
  }
  return mentions;
}

function inProse(text: string): Mention[] {
  const paths = text.match(/(?<![\w./~@-])[\w.-]+(?:\/[\w.-]*\w)+/g)?.filter((path) => EXTENSION.test(path)) ?? [];
  return [
    ...(text.match(FLAG) ?? []).map((name): Mention => ({ kind: 'flag', name, command: [] })),
    ...paths.map((name): Mention => ({ kind: 'file', name, command: [] })),
  ];
}

function inCodeSpan(code: string, isHeading: boolean): Mention[] {
  if (PATH.test(code) && (code.includes('/') || EXTENSION.test(code)))
    return [{ kind: 'file', name: code, command: [] }];
  const [, name, call] = SYMBOL.exec(code) ?? [];
  if (!name) return inCommandLine(code);
  if (name.length < 3) return [];
  if (/^(Symbol|Object|Array|Promise|JSON|Math|Buffer|os|sys|fs|std)\./.test(code)) return [];
  const isDistinct = call || /[a-z][A-Z]|[A-Za-z]_[A-Za-z]/.test(name) || (isHeading && name.includes('-'));
  return isDistinct ? [{ kind: 'symbol', name, command: [] }] : [];
}

function inCommandLine(line: string): Mention[] {
  if (!/^[\w./[-]/.test(line)) return [];
  return line.split(/ (?:&&|\|{1,2}|#) /).flatMap((part) => {
    const words = part.trim().split(/\s+/);
    const command = /^[\w.]/.test(part) ? words : [];
    // What follows ` -- ` is passed on to another program.
    const mentions = (part.split(' -- ')[0]?.match(FLAG) ?? []).map(
      (name): Mention => ({ kind: 'flag', name, command }),
    );
    const [program = '', argument = ''] = words;
    const name = SCRIPT.exec(part)?.[1] ?? (/^[a-z][a-z-]+$/.test(argument) ? argument : undefined);
    if (name) mentions.push({ kind: 'command', name, command });
    const script = /^(node|python3?|sh|bash|ruby)$/.test(program) ? argument : program;
    if (script.includes('/') && EXTENSION.test(script) && PATH.test(script)) {
      mentions.push({ kind: 'file', name: script, command: [] });
    }
    return mentions;
  });
}

export function runsScript({ command }: Mention): boolean {
  return SCRIPT.test(command.join(' '));
}
