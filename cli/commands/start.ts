import { prepareNotebook, type StartFlags } from '../../bootstrap/prepare.ts';
import { runPairing } from '../../daemon/run.ts';
import { locate } from '../../notebooks/paths.ts';
import { withSignals } from '../signals.ts';
import { listenForDirectives } from '../terminal/directives.ts';
import { Screen } from '../terminal/screen.ts';
import { summary } from '../terminal/summary.ts';
import { watchPairing } from '../terminal/watch.ts';

export async function start(project: string, pairing: string, flags: StartFlags): Promise<void> {
  const place = locate(project, pairing, flags.notebook);
  if (flags.tmux) return (await import('../tmux.ts')).startInTmux(place, flags);
  await prepareNotebook(place, flags);
  const { architect, executor, reviewer, worktree, base, at, until, config } = flags;
  const noWait = flags.wait === false;
  const screen = new Screen();
  const stopListening = listenForDirectives(place, screen);
  await withSignals(async (signal) => {
    const observe = watchPairing(place, screen, noWait);
    const options = {
      agents: { architect, executor, reviewer },
      worktree,
      base,
      config,
      noWait,
      at,
      until,
      signal,
      observe,
    };
    const result = await runPairing(place, options).finally(() => {
      stopListening();
      screen.close();
    });
    screen.print(summary(place, result));
    return result.exitCode;
  });
}
