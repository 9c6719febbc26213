import type { Checkpoints } from '../../git/checkpoints.ts';
import { lookUp } from '../../git/standing.ts';
import type { PairingState } from '../../protocol/pairing/state.ts';
import type { LargeFile } from '../../protocol/stored/pairing-ending.ts';

const MOST_FILES = 200;

/** Who was at work since the checkpoint before. Anyone else is the user. */
export type Writer = 'step' | 'checks';

/** The files that the latest checkpoint left out, each with what the pairing has done to it. */
export async function attributeLargeFiles(
  state: PairingState,
  checkpoints: Checkpoints,
  writer?: Writer,
): Promise<LargeFile[]> {
  const { largeFiles: known, startTree, seqToExecutor } = state;
  const files: LargeFile[] = [];
  for (const file of checkpoints.largeFiles) {
    const earlier = known.find(({ path }) => path === file.path);
    const isSame = earlier?.size === file.size && earlier.mtimeMs === file.mtimeMs;
    // One that the list had no room for may have been there all along.
    if (isSame || !writer || (!earlier && known.length >= MOST_FILES)) {
      files.push({ ...earlier, ...file });
      continue;
    }
    const wasThere = earlier ?? (await lookUp(checkpoints.shadow.git, `${startTree}:${file.path}`));
    const wasWritten = earlier?.wasWritten ?? (wasThere ? 'modified' : 'added');
    files.push({ ...earlier, ...file, wasWritten, ...(writer === 'step' && { seq: seqToExecutor }) });
  }
  return [...files.filter(({ wasWritten }) => wasWritten), ...files.filter(({ wasWritten }) => !wasWritten)].slice(
    0,
    MOST_FILES,
  );
}

/** No checkpoint shows these, but the latest step did change something. */
export function largeFilesOfStep({ largeFiles, step }: PairingState): LargeFile[] {
  return largeFiles.filter(({ seq }) => seq !== undefined && seq === step?.seq);
}
