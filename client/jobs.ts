import { writeControl } from '../notebooks/control.ts';
import { isWaiting } from '../protocol/research/job-state.ts';
import { describeJob, type FoundJob, findJob, type JobListing, listJobs, stopJob } from '../research/jobs/manage.ts';

export { type JobListing, listJobs };

export async function stopJobNamed(project: string, id: string): Promise<JobListing> {
  return describeJob(await stopJob(findJob(project, id)));
}

/** Tells a job's own process to go on, if it is paused or waits for a retry. Says whether it did. */
export function urgeJob({ dir, state, status }: FoundJob): boolean {
  const isIdle = state.open && (status === 'paused' || (status === 'running' && isWaiting(state, Date.now())));
  if (isIdle) writeControl(dir, 'RUN');
  return isIdle;
}
