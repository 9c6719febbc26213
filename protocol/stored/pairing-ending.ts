import type { CheckResult } from './values.ts';

/** What a pairing has changed, and what becomes of that: it lands, goes back to its agents, or is discarded. */

/** Where the pairing's own work on its branch begins. */
export interface Base {
  /** The branch that it was cut from. Null for a tag, a commit or a detached HEAD. */
  branch: string | null;
  commit: string;
  /** An earlier release cut it, and kept no branch's name. */
  isInferred?: boolean;
}

export interface ChangedFile {
  /** From the repository's top. */
  path: string;
  status: 'added' | 'modified' | 'deleted' | 'renamed';
  oldPath?: string;
  added: number;
  removed: number;
  binary: boolean;
}

/** The pairing's whole change, as loopd last looked at it. */
export interface WholeChange {
  /** Git trees. `prefix` leads from the repository's top to their root. */
  from: string;
  to: string;
  prefix: string;
  /** The latest checkpoint at that time. */
  checkpoint: string | null;
  /** The first few hundred. The three totals count them all. */
  files: ChangedFile[];
  fileCount: number;
  added: number;
  removed: number;
  /** Tests and checks that it weakens, in words. */
  weakened: string[];
  /** Folders of installed packages that it adds. */
  packageFolders: string[];
  /** In the user's own tree, the files that also hold uncommitted work of theirs. */
  shared: string[];
  /** Those of them in which the two cannot be parted, so that the change has both. */
  entangled: string[];
  /** Files from `worktree.copy` that it edited, which no commit takes. */
  editedCopies: string[];
}

/** An untracked file over `limits.file_size`, which no checkpoint or commit holds. */
export interface LargeFile {
  path: string;
  size: number;
  mtimeMs: number;
  /** What a step or a check did to it. Absent for one that is the user's alone. */
  wasWritten?: 'added' | 'modified';
  /** The last step whose executor wrote it. */
  seq?: number;
}

export interface Landing {
  into: string;
  /** `by-hand`: the target had the work already. `empty`: there was none. */
  how: 'merge' | 'squash' | 'by-hand' | 'empty';
  /** The target's tip before and after. */
  before: string;
  commit: string;
  /** The tip of the pairing's branch. */
  tip: string;
  /** As they ran on `commit`. */
  checks?: CheckResult[];
  /** While it is `moving`, the target may or may not have the commit, and its files may be half written. */
  phase: 'moving' | 'landed' | 'cleaned-up';
  at: number;
}

/** Why a landing failed, for the agents to mend. */
export interface SentBack {
  kind: 'conflict' | 'checks' | 'setup' | 'hook';
  into: string;
  /** The target's tip, which the next start merges into the branch. */
  commit: string;
  cause: string;
  details: string;
  /** The `no-new-failures:` checks, as they ran on that tip. */
  baseline: CheckResult[];
}

export interface Discard {
  /** Names the notebook's new folder, and the refs. */
  id: string;
  at: number;
  /** The commit with all the work of a worktree, and the tip that its branch had. */
  commit?: string;
  tip?: string;
  /** In the user's own tree: the checkpoint that the files go back to, and the one that they come from. */
  revert?: { from: string; to: string };
  /** How many rewinds have the tree from before them kept under a ref. */
  rewinds?: number;
}
