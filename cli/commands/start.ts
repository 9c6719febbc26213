import { briefFromFlags, initNotebook, writeBrief } from '../../bootstrap/init.ts';
import { alreadyRunning, hasJournal } from '../../daemon/open.ts';
import { readTimes, runPairing } from '../../daemon/run.ts';
import { loadSettings } from '../../daemon/settings.ts';
import { repositoryForWorktree } from '../../git/worktree.ts';
import { readAdoption } from '../../notebooks/adopt.ts';
import { holderOf } from '../../notebooks/lock.ts';
import { locate, type Place } from '../../notebooks/paths.ts';
import type { AgentName } from '../../protocol/turn.ts';
import { withSignals } from '../signals.ts';
import { listenForDirectives } from '../terminal/directives.ts';
import { Screen } from '../terminal/screen.ts';
import { summary } from '../terminal/summary.ts';
import { watchPairing } from '../terminal/watch.ts';

export interface StartFlags {
  goal?: string;
  check?: string[];
  architect?: AgentName;
  executor?: AgentName;
  worktree?: boolean;
  wait?: boolean;
  tmux?: boolean;
  at?: string;
  until?: string;
  notebook?: string;
}

export async function start(project: string, pairing: string, flags: StartFlags): Promise<void> {
  const place = locate(project, pairing, flags.notebook);
  if (flags.tmux) return (await import('../tmux.ts')).startInTmux(place, flags, () => prepareNotebook(place, flags));
  await prepareNotebook(place, flags);
  const { architect, executor, worktree, at, until } = flags;
  const noWait = flags.wait === false;
  const screen = new Screen();
  const stopListening = listenForDirectives(place, screen);
  await withSignals(async (signal) => {
    const observe = watchPairing(place, screen, noWait);
    const options = { agents: { architect, executor }, worktree, noWait, at, until, signal, observe };
    const result = await runPairing(place, options).finally(() => {
      stopListening();
      screen.close();
    });
    screen.print(summary(place, result));
    return result.exitCode;
  });
}

/** Refuses whatever can be refused before the first file is written, then creates what the notebook lacks. */
async function prepareNotebook(place: Place, flags: StartFlags): Promise<void> {
  const holder = holderOf(place.dir);
  if (holder) throw alreadyRunning(place, holder);
  const brief = briefFromFlags(place, flags.goal, flags.check ?? []);
  if (!hasJournal(place)) {
    const { config } = await loadSettings(place, { architect: flags.architect, executor: flags.executor }, null);
    await readTimes(flags, config.schedule.timezone);
    readAdoption(place.dir);
    if (flags.worktree) await repositoryForWorktree(place.project);
  }
  initNotebook(place);
  if (brief) writeBrief(place, brief);
}
