import { startStopwatch } from '../../processes/awake.ts';
import { PROGRESS_MS, type Spend } from '../../protocol/budget.ts';
import type { TurnUsage } from '../../protocol/turn.ts';

export interface Meter {
  /** Takes the turn's usage so far. */
  read(usage: TurnUsage): void;
  stop(): void;
}

/** Reports what one turn spends while it runs, each time as the amount since the last report. */
export function startMeter(onSpent: (spend: Omit<Spend, 'turns'>) => void): Meter {
  const stopwatch = startStopwatch();
  let counted = { tokens: 0, costUsd: 0, runMs: 0 };
  const read = ({ tokens, costUsd }: TurnUsage) => {
    const before = counted;
    const runMs = Math.round(stopwatch.elapsedMs());
    counted = { tokens, costUsd, runMs };
    onSpent({ tokens: tokens - before.tokens, costUsd: costUsd - before.costUsd, runMs: runMs - before.runMs });
  };
  const timer = setInterval(() => read(counted), PROGRESS_MS);
  const stop = () => {
    clearInterval(timer);
    stopwatch.stop();
  };
  return { read, stop };
}
