import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { listFolder } from '../../notebooks/files.ts';
import { readUserText } from '../../notebooks/user-text.ts';
import { LoopdError } from '../../protocol/errors.ts';
import { oneLine } from '../../protocol/text.ts';
import { confine } from '../jobs/confine.ts';
import { BUILT_IN } from './names.ts';
import { listOf, optional, parseYaml, slug } from './yaml.ts';

export const MODES = ['pre-product', 'live'] as const;
export type Mode = (typeof MODES)[number];
export type Intake = Orchestrator['intake'];

const area = z.strictObject({ id: slug, title: z.string(), question: z.string() });
const orchestratorFile = z
  .strictObject({
    format: optional(z.string()),
    title: z.string(),
    goal: z.string(),
    intake: z.enum(['deep', 'scoped', 'none']),
    areas: z.array(area).min(1),
    frameworks: z.array(slug).min(1),
    defaults: z.strictObject({ 'pre-product': z.array(slug).min(1), live: z.array(slug).min(1) }),
    synthesis: z.string(),
    next: optional(slug),
  })
  .refine(
    ({ frameworks, defaults }) => MODES.every((mode) => defaults[mode].every((name) => frameworks.includes(name))),
    { path: ['defaults'], error: 'names a framework that is not under "frameworks"' },
  );
const methodHead = z.strictObject({
  format: optional(z.string()),
  title: z.string(),
  answers: z.string(),
  credit: optional(z.string()),
  orchestrators: listOf(slug),
});

export type Area = z.output<typeof area>;
export type Framework = z.output<typeof methodHead> & { slug: string; method: string };
export type Orchestrator = Omit<z.output<typeof orchestratorFile>, 'frameworks'> & {
  name: string;
  frameworks: Framework[];
};

/** The built-in orchestrators in ladder order, then the project's own. */
export function orchestratorNames(project: string): string[] {
  return [...new Set([...BUILT_IN, ...filesOf(project, 'orchestrators', '.yaml').keys()])];
}

export function loadOrchestrator(project: string, name: string): Orchestrator {
  const path = filesOf(project, 'orchestrators', '.yaml').get(name);
  if (!path) {
    throw new LoopdError(
      `There is no orchestrator "${oneLine(name, 60)}". This project has: ${orchestratorNames(project).join(', ')}. ` +
        'Add your own as research/_orchestrators/<name>.yaml.',
    );
  }
  const data = parseYaml(read(path), orchestratorFile, path, 'Correct it; docs/ladder.md lists the keys.');
  const methods = [...filesOf(project, 'frameworks', '.md')].map(([slug, file]) => loadFramework(slug, file));
  const listed = data.frameworks.map((wanted) => {
    const found = methods.find((method) => method.slug === wanted);
    if (found) return found;
    throw new LoopdError(`${path} lists "${wanted}", which has no method. Write research/_frameworks/${wanted}.md.`);
  });
  const joined = methods.filter((method) => method.orchestrators.includes(name));
  return { ...data, name, frameworks: [...new Set([...listed, ...joined])] };
}

export function frameworkOf({ name, frameworks }: Orchestrator, wanted: string): Framework {
  const found = frameworks.find((framework) => framework.slug === wanted);
  if (found) return found;
  const known = frameworks.map((framework) => framework.slug).join(', ');
  throw new LoopdError(
    `${name} has no framework "${oneLine(wanted, 60)}". It has: ${known}. ` +
      'Add your own as research/_frameworks/<slug>.md.',
  );
}

function loadFramework(slug: string, path: string): Framework {
  const wayOut = 'Open it with "title:" and "answers:" between two lines of ---, and put the method below.';
  const [, head, method] = /^\s*---[^\S\n]*\n(.*?)\n---[^\S\n]*\n(?:\s*\n)?(.+)/s.exec(read(path).trimEnd()) ?? [];
  if (!head || !method) throw new LoopdError(`${path} is no method file. ${wayOut}`);
  return { ...parseYaml(head, methodHead, path, wayOut), slug, method };
}

/** By name. A project's file replaces the built-in one of the same name. */
function filesOf(project: string, kind: string, ending: string): Map<string, string> {
  const named = (folder: string, locate: (file: string) => string) =>
    listFolder(folder)
      .filter((file) => file.endsWith(ending) && slug.safeParse(basename(file, ending)).success)
      .sort()
      .map((file) => [basename(file, ending), locate(file)] as const);
  const packaged = fileURLToPath(new URL(kind, import.meta.url));
  return new Map([
    ...named(packaged, (file) => join(packaged, file)),
    ...named(join(project, 'research', `_${kind}`), (file) => confine(project, `research/_${kind}/${file}`)),
  ]);
}

function read(path: string): string {
  return readUserText(path, 128 * 1024)?.text ?? '';
}
