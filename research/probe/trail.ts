import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { isAbsent, setAside, writeAtomic } from '../../notebooks/files.ts';
import { makeFolder } from '../../notebooks/paths.ts';
import { decodeText } from '../../notebooks/user-text.ts';
import { LoopdError } from '../../protocol/errors.ts';

const FORMAT = 1;

const lessonSchema = z.object({
  /** The region's id. The region is skipped for as long as its lesson is not `open`. */
  region: z.string(),
  status: z.enum(['held', 'fell_through', 'open']),
  claim: z.string(),
  file: z.string(),
  /** What later questions are told. */
  instruction: z.string(),
});
const trailSchema = z.object({ format: z.literal(FORMAT), lessons: z.array(lessonSchema) });

export type Lesson = z.output<typeof lessonSchema>;

/** What earlier runs learned, oldest first. */
export function readTrail(path: string, warn: (message: string) => void): Lesson[] {
  let bytes: Buffer;
  try {
    if (!statSync(path).isFile()) {
      throw new LoopdError(`${path} is not a file. Point instruction_persist_path at a file for the probe's trail.`);
    }
    bytes = readFileSync(path);
  } catch (error) {
    if (isAbsent(error)) return [];
    if (error instanceof LoopdError) throw error;
    bytes = Buffer.alloc(0);
  }
  const saved = parse(bytes, path);
  if (typeof saved?.format === 'number' && saved.format > FORMAT) {
    throw new LoopdError(`${path} has format ${saved.format}, from a newer loopd. Upgrade loopd, or move the file.`);
  }
  const trail = trailSchema.safeParse(saved).data;
  if (trail) return trail.lessons;
  warn(`The saved trail ${path} could not be read. It was set aside as ${setAside(path)}; this run starts fresh.`);
  return [];
}

/** The file's content with `lessons` added. It is read again first: another probe may have added to it. */
export function extendedTrail(path: string, lessons: readonly Lesson[], warn: (message: string) => void): string {
  const trail = { format: FORMAT, lessons: withLessons(readTrail(path, warn), lessons) };
  return `${JSON.stringify(trail, null, 2)}\n`;
}

export function writeTrail(path: string, text: string, project: string | undefined): void {
  // Gives .loopd/ its .gitignore if no job has yet.
  if (project && path.startsWith(join(project, '.loopd/')))
    makeFolder(project, path.slice(0, path.lastIndexOf('/') + 1));
  writeAtomic(path, text);
}

/** One lesson for each region: the latest, except that a settled one does not give way to an open one. */
export function withLessons(earlier: readonly Lesson[], later: readonly Lesson[]): Lesson[] {
  const byRegion = new Map<string, Lesson>();
  for (const lesson of [...earlier, ...later]) {
    const isSettled = (byRegion.get(lesson.region)?.status ?? 'open') !== 'open';
    if (lesson.status !== 'open' || !isSettled) byRegion.set(lesson.region, lesson);
  }
  return [...byRegion.values()];
}

function parse(bytes: Buffer, path: string): { format?: unknown } | undefined {
  try {
    return JSON.parse(decodeText(bytes, path));
  } catch {
    return undefined;
  }
}
