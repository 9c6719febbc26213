import { rmSync } from 'node:fs';
import { anchorProject } from '../../notebooks/anchor.ts';
import { lockFolder } from '../../notebooks/lock.ts';
import { makeFolder, privateFolder, reaperRecord } from '../../notebooks/paths.ts';
import { type ProcessOwner, reapDead, startOwner } from '../../processes/owner.ts';
import { EXIT, LoopdError } from '../../protocol/errors.ts';
import { headlineOf } from '../../protocol/research/job-state.ts';
import type { Ending, JobFact } from '../../protocol/stored/job-facts.ts';
import { type Occasion, occasionOf, writeUp, writeUpBriefly } from './handoff.ts';
import { researchCommand } from './naming.ts';
import { JobRecord, type Listeners, type Note } from './record.ts';
import { handoffPath } from './views.ts';

export class JobBusy extends LoopdError {}

export interface OpenJob {
  record: JobRecord;
  /** For the processes that the job starts. */
  startOwner(): ProcessOwner;
  handOff(occasion: Occasion): void;
  /** Records the end of a run, with a handoff if the job is unfinished. */
  end(ending: Ending): void;
  /** With `discard`, the job's folder goes too. */
  close(options?: { discard: boolean }): void;
}

/** Takes a job's lock and clears up after a run that was killed. `allowance` tells handoffs what it may spend. */
export async function openJob(
  { project, id, dir }: { project: string; id: string; dir: string },
  allowance: string,
  listeners: Listeners = {},
): Promise<OpenJob> {
  makeFolder(project, dir);
  const { lock, holder } = lockFolder(dir, 'research');
  if (!lock) {
    const stop = researchCommand('stop', project, id);
    throw new JobBusy(`The job ${id} is already running (process ${holder.pid}). Wait for it, or end it with: ${stop}`);
  }
  const dropAnchor = anchorProject(project, dir);
  try {
    const reaped = await reapDead(lock, reaperRecord(dir));
    const record = new JobRecord(project, dir, listeners, () => {
      const other = lock.renew();
      if (other)
        throw new LoopdError(`The job ${id} lost its folder, and process ${other.pid} now runs it.`, EXIT.failed);
    });
    const { state } = record;
    const verified = record.verify();
    if (reaped) record.add([], ['recover', reaped]);
    const handoff = (text: string): [JobFact, Note] => [
      { type: 'handoff', text },
      ['handoff', `see ${handoffPath(state.handoffs.length + 1)}`],
    ];
    const end = (ending: Ending, brief = false) => {
      record.add([]);
      const ended: [JobFact, Note] = [{ type: 'ended', ending }, [ending.kind, headlineOf(ending)]];
      if (ending.kind === 'done' || ending.kind === 'failed') return record.add([ended[0]], ended[1]);
      const occasion = occasionOf(ending, researchCommand('resume', project, id));
      const [fact, note] = handoff(brief ? writeUpBriefly(state) : writeUp(state, occasion, allowance, Date.now()));
      record.add([fact, ended[0]], ended[1], note);
    };
    if (state.open) end({ kind: 'stopped', reason: 'killed', message: `Run ${state.runs} was killed.` }, !verified);
    return {
      record,
      startOwner: () =>
        startOwner(lock.token, { record: reaperRecord(dir), log: (line) => record.add([], ['cleanup', line]) }),
      end,
      handOff(occasion) {
        const [fact, note] = handoff(writeUp(state, occasion, allowance, Date.now()));
        record.add([fact], note);
      },
      close({ discard } = { discard: false }) {
        try {
          record.close();
          if (discard) for (const path of [dir, privateFolder(dir)]) rmSync(path, { recursive: true, force: true });
        } finally {
          lock.release();
          dropAnchor();
        }
      },
    };
  } catch (error) {
    lock.release();
    dropAnchor();
    throw error;
  }
}
