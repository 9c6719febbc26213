import { mkdirSync } from 'node:fs';

/** Notebooks, jobs and the state folder hold the config's `env` and diffs of any file, so they are the owner's alone. */
export const OWNER_ONLY = 0o700;

/** What an open notebook or job asks of every folder that this process makes. */
export interface FolderRule {
  project: string;
  /** Throws if the project is no longer at its path. */
  confirmProject(): void;
  privateRoots: readonly string[];
}

const rules = new Set<FolderRule>();

/** Whether `path` is `root` or lies below it. */
export const isInside = (path: string, root: string) => `${path}/`.startsWith(`${root}/`);

/** The rule holds until the returned function is called. */
export function addFolderRule(rule: FolderRule): () => void {
  rules.add(rule);
  return () => void rules.delete(rule);
}

/** Throws if `path` lies in a project that was moved or removed under an open notebook or job. */
export function confirmProjectOf(path: string): void {
  for (const rule of rules) if (isInside(path, rule.project)) rule.confirmProject();
}

/** As `makeFolders`, and for the owner alone wherever it lies. */
export function makeOwnerOnlyFolders(path: string): void {
  confirmProjectOf(path);
  mkdirSync(path, { recursive: true, mode: OWNER_ONLY });
}

/** Makes a folder and those above it, but never a project's own folder again. */
export function makeFolders(path: string): void {
  confirmProjectOf(path);
  const roots = [...rules].flatMap(({ privateRoots }) => privateRoots);
  const isPrivate = path.includes('/.loopd/') || roots.some((root) => isInside(path, root));
  mkdirSync(path, { recursive: true, mode: isPrivate ? OWNER_ONLY : undefined });
}
