import { readAt } from '../../notebooks/files.ts';
import { bestJournal, journalPath } from '../../notebooks/journal.ts';
import { jobsMayRun, mayStartJob } from '../../protocol/pairing/jobs.ts';
import type { Timetable } from '../../protocol/policy/admission.ts';
import { Follower } from './follower.ts';
import type { Host } from './host.ts';
import { startSchedule } from './schedule.ts';

export type { Host } from './host.ts';

export interface Children {
  /** Starts what may start, and returns when it next needs a tick. */
  tick(timetable: Timetable): number | undefined;
  /** Ends the jobs' processes, resumably, and reports what they spent. */
  stop(): Promise<void>;
}

/** How often a job is looked at while a gate or another terminal has it. */
const LOOK_MS = 500;

/** Runs the research jobs in a pairing's state as child processes, and reports what becomes of them. */
export function startChildren(host: Host): Children {
  const followers = new Map<number, Follower>();
  const schedule = startSchedule(host);
  let pairingId: string | undefined;
  let stopped = false;
  const timer = setInterval(() => {
    try {
      if ([...followers.values()].some((follower) => follower.hasNews())) host.poke();
    } catch (error) {
      host.fail(error);
    }
  }, LOOK_MS).unref();

  function follow(): Follower[] {
    for (const { number, status } of host.state().jobs) {
      if (status === 'ended' || followers.has(number)) continue;
      pairingId ??= journalId(host.place.dir);
      followers.set(number, new Follower(host, number, `${pairingId}:${number}`));
    }
    for (const [number, follower] of followers) {
      follower.look();
      if (follower.over) followers.delete(number);
    }
    return [...followers.values()];
  }

  return {
    tick(timetable) {
      if (stopped) return undefined;
      const { now } = timetable;
      follow();
      const due = schedule(now, jobsMayRun(host.state(), timetable));
      const all = follow();
      for (const follower of all) {
        const running = all.filter((each) => each.running).length;
        if ((follower.startsAt ?? Infinity) <= now && mayStartJob(host.state(), timetable, running)) follower.start();
        follower.serve(timetable);
      }
      const later = [due, ...all.map(({ startsAt }) => startsAt)].flatMap((at) => (at && at > now ? at : []));
      return later.length ? Math.min(...later) : undefined;
    },
    async stop() {
      stopped = true;
      clearInterval(timer);
      await Promise.all([...followers.values()].map((follower) => follower.stop()));
    },
  };
}

/** The id in the journal's first line. A notebook that was deleted and made anew has another. */
function journalId(dir: string): string {
  const start = readAt(bestJournal(dir, 'pairing') ?? journalPath(dir), 0, 500);
  return /"id":"([\w-]+)"/.exec(start.toString())?.[1] ?? dir;
}
