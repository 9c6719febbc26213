import { join } from 'node:path';
import { fingerprint } from '../notebooks/files.ts';
import { jobFolder, listJobIds } from '../notebooks/jobs.ts';
import { journalPath } from '../notebooks/journal.ts';
import { holderOf } from '../notebooks/lock.ts';
import { describeSpend } from '../protocol/budget.ts';
import { printable } from '../protocol/text.ts';
import { describeJob, findJob, type JobListing, listJobs } from '../research/jobs/manage.ts';
import { block } from '../research/ladder/page/markdown.ts';
import { jobRow } from './overview.ts';
import { readInside } from './read-inside.ts';

const MAX_REPORT_BYTES = 1024 * 1024;

/** Returns a function that lists the jobs, and reads their journals again only when one has changed. */
export function jobLister(project: string): () => ReturnType<typeof summarise>[] {
  let known = { stamps: '', jobs: [] as ReturnType<typeof summarise>[] };
  return () => {
    const stamps = new Map(listJobIds(project).map((id) => [id, stampOf(jobFolder(project, id))]));
    const all = JSON.stringify([...stamps]);
    if (all !== known.stamps) {
      known = { stamps: all, jobs: listJobs(project).map((job) => summarise(project, job, stamps.get(job.id))) };
    }
    return known.jobs;
  };
}

function stampOf(dir: string): string {
  return `${fingerprint(journalPath(dir))} ${holderOf(dir)?.pid}`;
}

function summarise(project: string, job: JobListing, stamp = '') {
  const { topic, kind, pairing, gate } = job;
  return { ...jobRow(project, job), topic, kind, pairing, gateId: gate?.id ?? null, stamp };
}

/** A job's page, with its report as HTML that has no raw markup, images or script links. */
export function jobView(project: string, id: string) {
  const job = findJob(project, id);
  const { ending, facets, rounds, spend, open } = job.state;
  const result = !open && ending && 'json' in ending ? ending : undefined;
  const path = [result?.json.report, result?.json.canonical].find((value) => typeof value === 'string');
  const folders = ['research', 'docs/research', '.loopd/jobs.d'].map((folder) => join(project, folder));
  const file = path ? readInside([...folders, job.dir], join(project, path), MAX_REPORT_BYTES) : null;
  const text = file
    ? `${file.text}${file.cut ? '\n\n(The file goes on.)' : ''}`
    : result?.kind !== 'gate' && result?.text;
  return {
    ...summarise(project, describeJob(job)),
    spendInFull: describeSpend(spend),
    facets: [...facets.values()],
    rounds: rounds.map(({ title, yielded }) => ({ title, yielded })),
    report: text ? { path: file ? path : null, html: block(printable(text)).markup } : null,
  };
}
