import { posix } from 'node:path';
import { type Makefile, parseMakefile } from './makefile.ts';

export type ReadFile = (path: string) => Promise<string | undefined>;

/** Something that a check runs: a package script, a make target or a file. */
export interface Reached {
  kind: 'script' | 'target' | 'file';
  path: string;
  /** The script's or target's name. */
  name?: string;
  /** The script's or target's commands. */
  body?: string;
}

export interface Reach {
  parts: Map<string, Reached>;
  /** Every command line on the way. */
  commands: string[];
}

const WRAPPER =
  /^(?:\w+=.*|env|exec|time|timeout|nice|command|cross-env|npx|bunx|c8|nyc|if|then|else|do|!|-.*|\d+[sm]?)$/;
const INTERPRETER = /^(?:(?:ba|z|da)?sh|source|\.|node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php)$/;
const FOLDER_OPTION = /^(?:-C|--prefix|--cwd|--dir|--directory|-w|--workspace)$/;
const MOST_PARTS = 200;
/** Each may be a look into a large file, so their number needs a bound too. */
const MOST_COMMANDS = 5000;
/** Many targets can share one long recipe. */
const MOST_RECIPE_CHARS = 2_000_000;

/** Follows a check's command through package scripts, make targets and shell scripts. */
export async function reachOf(command: string, read: ReadFile): Promise<Reach> {
  const reach: Reach = { parts: new Map(), commands: [] };
  const manifests = new Map<string, [string, unknown][]>();
  const makefiles = new Map<string, Makefile | undefined>();
  const asked = new Set<string>();
  const isNew = (...question: string[]) => asked.size < asked.add(question.join('\0')).size;
  let commands = 0;
  let recipeChars = 0;
  const visit = async (part: Reached, next: string | undefined, folder: string) => {
    const key = `${part.path}\0${part.name ?? ''}`;
    if (reach.parts.has(key) || reach.parts.size >= MOST_PARTS) return;
    reach.parts.set(key, part);
    if (next) await follow(next, folder);
  };

  async function follow(text: string, start: string): Promise<void> {
    reach.commands.push(text);
    let folder = start;
    for (const simple of text
      .slice(0, 50_000)
      .replace(/^[\t ]*#.*$/gm, '')
      .split(/[\n;&|()]+/)) {
      if (commands++ >= MOST_COMMANDS || reach.parts.size >= MOST_PARTS) return;
      const words = simple.match(/"[^"]*"|'[^']*'|\S+/g)?.map((word) => word.replace(/^["'@]|["']$/g, '')) ?? [];
      while (WRAPPER.test(words[0] ?? '')) words.shift();
      if (/^(?:uv|poetry|pipenv|bundle)$/.test(words[0] ?? '') && /^(?:run|exec)$/.test(words[1] ?? ''))
        words.splice(0, 2);
      const [program = '', ...args] = words.flatMap((word) => (word.startsWith('--') ? word.split('=') : [word]));
      const option = args.findIndex((arg) => FOLDER_OPTION.test(arg));
      const here = option < 0 ? folder : posix.join(folder, args[option + 1] ?? '');
      const names = args.filter((arg, at) => !/^-|=/.test(arg) && (option < 0 || at !== option + 1));

      if (program === 'cd') folder = posix.join(folder, args[0] ?? '');
      else if (/^(?:npm|pnpm|yarn|bun|run-[sp]|npm-run-all)$/.test(program)) await scripts(program, names, here);
      else if (program === 'node' && args[0] === '--run') await scripts('npm', names, here);
      else if (/^(?:g?make|just)$/.test(program)) await targets(program, names, here);
      else if (/sh$/.test(program) && args[0] === '-c') await follow(args[1] ?? '', folder);
      else if (INTERPRETER.test(program)) {
        const file = args.some((arg) => /^(?:--test|-[mec])$/.test(arg))
          ? undefined
          : names.find((n) => /[./]/.test(n));
        if (file) await script(file, folder);
      } else if (program.includes('/')) await script(program, folder);
    }
  }

  async function scripts(program: string, names: string[], folder: string): Promise<void> {
    const path = posix.join(folder, 'package.json');
    const all = manifests.get(path) ?? Object.entries(jsonObject(jsonObject(await read(path)).scripts));
    manifests.set(path, all);
    const first = names.find((name) => !/^run(?:-script)?$/.test(name))?.replace(/^t$/, 'test') ?? '';
    const wanted = /^(?:run-|npm-run)/.test(program) ? names : [`pre${first}`, first, `post${first}`];
    const fresh = wanted.filter((name) => asked.size < MOST_PARTS * 5 && isNew(path, name));
    const prefixes = fresh.filter((name) => name.endsWith('*')).map((name) => name.replace(/(?<!\*)\*+$/, ''));
    for (const [name, body] of fresh.length ? all : []) {
      const matches = fresh.includes(name) || prefixes.some((prefix) => name.startsWith(prefix));
      if (matches && typeof body === 'string') await visit({ kind: 'script', path, name, body }, body, folder);
    }
  }

  async function targets(program: string, names: string[], folder: string): Promise<void> {
    for (const file of program === 'just' ? ['justfile', 'Justfile'] : ['GNUmakefile', 'Makefile', 'makefile']) {
      const path = posix.join(folder, file);
      if (!makefiles.has(path))
        makefiles.set(path, await read(path).then((text) => (text === undefined ? text : parseMakefile(text))));
      const makefile = makefiles.get(path);
      if (!makefile) continue;
      const queue = new Set(names.length ? names : makefile.defaults.slice(0, MOST_PARTS));
      for (const name of queue) {
        if (reach.parts.size >= MOST_PARTS || recipeChars > MOST_RECIPE_CHARS) return;
        const target = !reach.parts.has(`${path}\0${name}`) && makefile.target(name);
        if (!target) continue;
        recipeChars += target.recipe.length + target.needs.join().length;
        // The rules that build the program are the work itself.
        const ruleNames = target.needs.filter((need) => /test|check|lint|verify/.test(need) && !need.includes('.'));
        for (const need of ruleNames) queue.add(need);
        const body = [...ruleNames, target.recipe].join('\n').trim();
        await visit({ kind: 'target', path, name, body }, body.replace(/^[\t ]*[@-]+/gm, ''), folder);
      }
      return;
    }
  }

  async function script(file: string, folder: string): Promise<void> {
    const path = posix.join(folder, file);
    if (file.startsWith('/') || path.startsWith('../') || reach.parts.has(`${path}\0`)) return;
    const text = await read(path);
    const isShell = /\.(?:ba)?sh$/.test(path) || /^#!.*sh\b/.test(text ?? '');
    if (text !== undefined) await visit({ kind: 'file', path }, isShell ? text : undefined, folder);
  }

  await follow(command, '.');
  return reach;
}

/** A JSON text or value as an object; empty if it is anything else. */
export function jsonObject(source: unknown): Record<string, unknown> {
  try {
    const value = typeof source === 'string' ? JSON.parse(source.replace(/^\ufeff/, '')) : source;
    return value && typeof value === 'object' ? value : {};
  } catch {
    return {};
  }
}
