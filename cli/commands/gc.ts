import { collectGarbage } from '../../client/gc.ts';
import { locateProject } from '../../notebooks/paths.ts';
import { EXIT } from '../../protocol/errors.ts';
import { formatSize } from '../../protocol/size.ts';
import { oneLine } from '../../protocol/text.ts';
import { namedPairing } from '../places.ts';
import { endingGitOnSignal } from '../signals.ts';
import { print } from '../terminal/style.ts';

export async function gc(
  path: string,
  pairing: string | undefined,
  { notebook }: { notebook?: string },
): Promise<void> {
  const project = locateProject(path);
  const results = await endingGitOnSignal(() => collectGarbage(project, namedPairing(project, pairing, notebook)));
  let [freed, leftToGit] = [0, 0];
  for (const result of results) {
    if ('kept' in result) {
      print(`${result.pairing}: kept, as ${oneLine(result.kept, 600)}`);
      if (result.problem) process.exitCode = EXIT.needsPerson;
      continue;
    }
    const { was, output, checkpoints } = result;
    if (output + checkpoints)
      print(
        `${result.pairing} (${was}): ${formatSize(output)} of raw output, ${formatSize(checkpoints)} of checkpoints`,
      );
    freed += output + checkpoints;
    leftToGit += result.leftToGit;
  }
  print(freed ? `Freed ${formatSize(freed)}. Logs and reports are kept.` : 'There was nothing to free.');
  if (leftToGit)
    print(
      `Another ${formatSize(leftToGit)} of dropped checkpoints are packed or were just used, and go with git's own "git gc".`,
    );
}
