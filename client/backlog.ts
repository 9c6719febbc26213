import { join } from 'node:path';
import { type RunOptions, type RunResult, workThroughQueue } from '../daemon/backlog/run.ts';
import { writeAtomic } from '../notebooks/files.ts';
import { locateProject } from '../notebooks/paths.ts';
import { runFolder } from '../notebooks/run-folder.ts';
import type { RunFile } from '../protocol/backlog/run-file.ts';
import { readReports, reportsText } from './report.ts';

export interface BacklogResult extends RunResult {
  /** The report on the run and its tickets, as run.d/report.md has it. Empty if no run has ended. */
  report: string;
}

export const runReportPath = (project: string) => join(runFolder(project), 'report.md');

/** Works through a project's queue, or goes on with the run that was interrupted. A refusal is thrown. */
export async function runBacklog(path: string, options: RunOptions = {}): Promise<BacklogResult> {
  const project = locateProject(path);
  let [saved, saving]: [string, Promise<unknown>] = ['', Promise.resolve()];
  const result = await workThroughQueue(project, {
    ...options,
    observe(event) {
      options.observe?.(event);
      // A question may keep the run up until the morning, and the report must be there by then.
      if (event.type !== 'queue' || !event.isIdle || JSON.stringify(event.file) === saved) return;
      saved = JSON.stringify(event.file);
      saving = saving.then(() => saveReport(project, event.file)).catch(() => {});
    },
  });
  await saving;
  return { ...result, report: result.run?.status === 'ended' ? await saveReport(project, result.run) : '' };
}

async function saveReport(project: string, run: RunFile): Promise<string> {
  const entries = await readReports(project, new Set(run.tickets.map(({ name }) => name)));
  const text = reportsText(entries, run);
  writeAtomic(runReportPath(project), text, { sync: false });
  return text;
}
