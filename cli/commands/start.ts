import { prepareNotebook, type StartFlags } from '../../bootstrap/prepare.ts';
import type { StartRequest } from '../../client/command-lines.ts';
import { startDetached, tellThatItIsUp } from '../../client/detach.ts';
import { needOf, nextCommands } from '../../client/standing.ts';
import { readStatus, withPresent } from '../../client/status.ts';
import type { Observer } from '../../daemon/observer.ts';
import { runPairing } from '../../daemon/run.ts';
import { explainDiskFault } from '../../notebooks/files.ts';
import { commandFor, locate, type Place } from '../../notebooks/paths.ts';
import { EXIT, errorMessage, LoopdError } from '../../protocol/errors.ts';
import { oneLine } from '../../protocol/text.ts';
import { exitCodeAfter, withSignals } from '../signals.ts';
import { reportDetached } from '../terminal/detached.ts';
import { listenForDirectives } from '../terminal/directives.ts';
import { printEvent, watchAsJson } from '../terminal/json-lines.ts';
import { markGapsInJson } from '../terminal/output.ts';
import { Screen } from '../terminal/screen.ts';
import { print } from '../terminal/style.ts';
import { summary } from '../terminal/summary.ts';
import { watchPairing } from '../terminal/watch.ts';

interface Flags extends StartFlags {
  detach?: boolean;
  json?: boolean;
  tellWhenUp?: boolean;
}

export async function start(project: string, pairing: string, flags: Flags): Promise<void> {
  const { architect, executor, reviewer, worktree, base, at, until, config, wait } = flags;
  const request = {
    agents: { architect, executor, reviewer },
    worktree,
    base,
    config,
    noWait: wait === false,
    at,
    until,
  };
  try {
    const place = locate(project, pairing, flags.notebook);
    if (flags.tmux) return await (await import('../tmux.ts')).startInTmux(place, flags, request);
    await prepareNotebook(place, flags);
    const run = flags.detach ? detach : flags.json ? runAsJson : runOnScreen;
    await withSignals((signal) => run(place, { ...request, signal }, flags));
  } catch (thrown) {
    const error = explainDiskFault(thrown);
    const exitCode = error instanceof LoopdError ? error.exitCode : EXIT.failed;
    if (flags.json) printEvent('error', { exit_code: exitCode, message: errorMessage(error) });
    throw error;
  }
}

type Options = StartRequest & { signal: AbortSignal };

async function runOnScreen(place: Place, options: Options, { tellWhenUp }: Flags): Promise<number | undefined> {
  const screen = new Screen();
  const stopListening = listenForDirectives(place, screen);
  const watch = watchPairing(place, screen, options.noWait ?? false);
  const observe: Observer = (event) => {
    watch(event);
    // All that can refuse a start comes before the first tick.
    if (tellWhenUp && event.type === 'state') tellThatItIsUp();
  };
  const result = await runPairing(place, { ...options, observe }).finally(() => {
    stopListening();
    screen.close();
  });
  screen.print(summary(place, result));
  return result.exitCode;
}

async function runAsJson(place: Place, options: Options): Promise<number | undefined> {
  markGapsInJson();
  const { exitCode, status } = await runPairing(place, { ...options, observe: watchAsJson() });
  printEvent('end', { exit_code: exitCode ?? exitCodeAfter(options.signal), status: withPresent(place, status) });
  return exitCode;
}

async function detach(place: Place, options: Options, { json }: Flags): Promise<number> {
  const result = await startDetached(place, options);
  const status = await readStatus(place);
  if (json) {
    if (result.isUp) printEvent('detached', { pid: result.pid, log: result.log, status });
    else printEvent('end', { exit_code: result.exitCode, status });
    return result.isUp ? EXIT.complete : result.exitCode;
  }
  const exitCode = reportDetached(`The pairing "${place.pairing}"`, result, (verb) => commandFor(place, verb));
  const need = result.isUp && status.hold && needOf(status);
  if (need) print(`It waits for you: ${oneLine(need, 600)}\n  ${nextCommands(place, status)[0]}`);
  return exitCode;
}
