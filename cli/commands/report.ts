import { readReport, readReports, reportsText } from '../../client/report.ts';
import { readRunStatus } from '../../client/run-status.ts';
import { reportText } from '../../protocol/report/markdown.ts';
import { printable } from '../../protocol/text.ts';
import { namedPairing, namedProject } from '../places.ts';
import { endingGitOnSignal } from '../signals.ts';
import { print } from '../terminal/style.ts';

export async function report(
  path: string | undefined,
  pairing: string | undefined,
  { json, notebook }: { json?: boolean; notebook?: string },
): Promise<void> {
  const project = namedProject(path);
  const place = namedPairing(project, pairing, notebook);
  const show = (value: object, text: () => string) =>
    print(json ? JSON.stringify(value, null, 2) : printable(text()).trimEnd());
  if (place) {
    const found = await endingGitOnSignal(() => readReport(place));
    return show(found, () => reportText(found));
  }
  const pairings = await endingGitOnSignal(() => readReports(project));
  const run = readRunStatus(project);
  show({ format: 1, pairings, ...(run && { run }) }, () =>
    pairings.length ? reportsText(pairings, run) : `No pairings in ${project}.`,
  );
}
