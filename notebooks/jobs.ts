import { join } from 'node:path';
import { LoopdError } from '../protocol/errors.ts';
import { applyJobFact, emptyJob, type JobState } from '../protocol/research/job-state.ts';
import type { JobFact } from '../protocol/stored/job-facts.ts';
import { oneLine } from '../protocol/text.ts';
import { isAbsent, listFolder } from './files.ts';
import { bestJournal } from './journal.ts';
import { readJournal } from './journal-format.ts';
import { realPath } from './paths.ts';

const JOB_ID = /^[a-z0-9][a-z0-9_-]{0,150}$/;

export function jobFolder(project: string, id: string): string {
  if (JOB_ID.test(id)) return realPath(join(project, '.loopd', 'jobs.d', id));
  throw new LoopdError(`"${oneLine(id, 60)}" is not a job's id. \`loopd research list\` shows the ids.`);
}

export function listJobIds(project: string): string[] {
  return listFolder(join(project, '.loopd', 'jobs.d')).filter((name) => JOB_ID.test(name));
}

/** A job's state, read without its lock. Undefined if no run of it is recorded. */
export function readJob(dir: string): JobState | undefined {
  for (let attempt = 1; ; attempt += 1) {
    const state = emptyJob();
    try {
      const path = bestJournal(dir, 'job');
      if (!path) return undefined;
      readJournal<JobFact>(path, 'job', ({ at, facts }) => {
        for (const fact of facts) applyJobFact(state, fact, at);
      });
      return state.runs ? state : undefined;
    } catch (error) {
      // A job that ends at this instant takes its mirror away.
      if (!isAbsent(error) || attempt === 3) throw error;
    }
  }
}
