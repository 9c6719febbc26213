import { checkChannels } from '../daemon/notices/send.ts';
import { alreadyRunning, hasJournal } from '../daemon/open.ts';
import { readTimes } from '../daemon/run.ts';
import { loadSettings } from '../daemon/settings.ts';
import { resolveBase } from '../git/branch.ts';
import { repositoryForWorktree } from '../git/worktree.ts';
import { readAdoption } from '../notebooks/adopt.ts';
import { daemonOf } from '../notebooks/lock.ts';
import type { Place } from '../notebooks/paths.ts';
import type { AgentChoice } from '../protocol/config/resolve.ts';
import { type BriefFlags, briefFor, readBriefRequest } from './brief-request.ts';
import { initNotebook, writeBrief } from './init.ts';

export interface StartFlags extends AgentChoice, BriefFlags {
  worktree?: boolean;
  base?: string;
  wait?: boolean;
  tmux?: boolean;
  at?: string;
  until?: string;
  notebook?: string;
}

/** Refuses whatever can be refused before the first file is written, then creates what the notebook lacks. */
export async function prepareNotebook(place: Place, flags: StartFlags): Promise<void> {
  const holder = daemonOf(place.dir);
  if (holder) throw alreadyRunning(place, holder);
  const brief = await briefFor(place, await readBriefRequest(place.project, flags));
  if (!hasJournal(place)) {
    const { config } = await loadSettings(place, flags, null);
    checkChannels(config);
    await readTimes(flags, config.schedule.timezone);
    readAdoption(place.dir);
    if (flags.base !== undefined) await resolveBase(await repositoryForWorktree(place.project), flags.base);
    else if (flags.worktree) await repositoryForWorktree(place.project);
  }
  initNotebook(place);
  if (brief) writeBrief(place, brief);
}
