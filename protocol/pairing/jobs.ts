import { NO_SPEND, type Spend } from '../budget.ts';
import type { ResearchOrder } from '../message/architect.ts';
import { clip, oneLine } from '../text.ts';
import type { Draft } from './draft.ts';
import type { ChildJob } from './state.ts';

/** What the daemon learns of its child jobs. Each may be reported again after a crash, and counts once. */
export type JobEvent =
  /** `spend` is the job's total for this order; `wrote` are paths in the working tree, relative to it. */
  | { type: 'job-progress'; number: number; id: string; spend: Spend; wrote: string[] }
  | { type: 'job-gate'; number: number; gate: string; message: string; summary: string }
  /** Its gate was answered. */
  | { type: 'job-reopened'; number: number }
  | { type: 'job-ended'; number: number; failed: boolean; summary: string }
  /** An entry of `research.schedule` came due. Without an `order`, only the instant is kept. */
  | { type: 'job-due'; key: string; instant: number; order?: ResearchOrder };

/** Returns the job's number, or nothing if the pairing has used all its jobs. */
export function orderJob(draft: Draft, { kind, topic }: ResearchOrder, schedule: string | null): number | undefined {
  const who = schedule === null ? 'architect' : 'loopd';
  const number = draft.state.jobs.length + 1;
  if (number > draft.config.research.max_jobs) {
    const why = `all ${number - 1} jobs of research.max_jobs are used`;
    draft.log('loopd', 'research', `not started, as ${why}: ${kind} ${topic}`);
    if (schedule === null) draft.mail('notice', `This research was not started, as ${why}`, `${kind} ${topic}`);
    return undefined;
  }
  const job: ChildJob = { number, kind, topic, schedule, id: null, status: 'open', gate: null, spend: NO_SPEND };
  draft.record({ type: 'job', job });
  draft.log(who, 'research', `ordered job ${number}: ${kind} ${topic}`);
  return number;
}

export function onJobEvent(draft: Draft, event: JobEvent): void {
  if (event.type === 'job-due') {
    draft.record({ type: 'scheduled', key: event.key, instant: event.instant });
    const overlaps = draft.state.jobs.some(({ schedule, status }) => schedule === event.key && status !== 'ended');
    if (event.order && !overlaps) orderJob(draft, event.order, event.key);
    return;
  }
  const job = draft.state.jobs[event.number - 1];
  if (!job || job.status === 'ended') return;
  const name = `job ${job.number} (${job.kind} ${oneLine(job.topic, 80)})`;
  const report = (what: string, summary: string) => {
    draft.log('loopd', 'research', `${name} ${what}: ${summary.split('\n', 1)[0]}`);
    draft.mail('research', `Research job ${job.number} (${job.kind}) ${what}`, clip(summary, 5000));
  };
  if (event.type === 'job-progress') {
    const wrote = event.wrote.filter((path) => !draft.state.jobOutputs.includes(path));
    const next = { ...job, id: event.id, spend: event.spend };
    if (wrote.length || JSON.stringify(next) !== JSON.stringify(job)) draft.record({ type: 'job', job: next, wrote });
  } else if (event.type === 'job-reopened') {
    if (job.status === 'gate') draft.record({ type: 'job', job: { ...job, status: 'open' } });
  } else if (event.type === 'job-ended') {
    draft.record({ type: 'job', job: { ...job, status: 'ended', gate: null } });
    report(event.failed ? 'failed' : 'ended', event.summary);
  } else if (job.status !== 'gate' || job.gate !== event.gate) {
    draft.record({ type: 'job', job: { ...job, status: 'gate', gate: event.gate } });
    if (job.gate === event.gate) return;
    draft.notices.push({ event: 'gate', message: event.message });
    // The architect hears of the first gate, and of later ones only when it sleeps on this job.
    if (job.gate === null || draft.state.awaitedJobs.includes(job.number)) report('waits for the user', event.summary);
    else draft.log('loopd', 'research', `${name} waits for the user: ${event.message}`);
  }
}
