// While loopd is suspended, a program that it runs may finish unheard, or stand still on a full pipe. That time is
// not the program's, so limits and totals count only the time in which loopd was awake.

const TICK_MS = 250;
/** A tick that is later than this has slept. */
const SLACK_MS = 50;

export interface Stopwatch {
  elapsedMs(): number;
  stop(): void;
}

export function startStopwatch(tickMs = TICK_MS, onTick?: () => void): Stopwatch {
  let [total, last] = [0, performance.now()];
  const elapsedMs = () => total + Math.min(performance.now() - last, tickMs + SLACK_MS);
  const timer = setInterval(() => {
    [total, last] = [elapsedMs(), performance.now()];
    onTick?.();
  }, tickMs).unref();
  return { elapsedMs, stop: () => clearInterval(timer) };
}

export interface TimeLimit {
  /** Starts counting anew. */
  refresh(): void;
  clear(): void;
}

/** Calls `onReached` once, after `limitMs` of waking time. */
export function timeLimit(limitMs: number, onReached: () => void): TimeLimit {
  if (limitMs === Infinity) return { refresh() {}, clear() {} };
  let since = 0;
  let pending: NodeJS.Immediate | undefined;
  const isReached = () => watch.elapsedMs() - since >= limitMs;
  const clear = () => {
    watch.stop();
    clearImmediate(pending);
  };
  // Timers run before reads, so output or an exit that is waiting gets its turn first.
  const watch = startStopwatch(Math.min(TICK_MS, limitMs / 4), () => {
    if (!isReached()) return;
    pending = setImmediate(() => {
      if (!isReached()) return;
      clear();
      onReached();
    });
  });
  return {
    refresh() {
      since = watch.elapsedMs();
    },
    clear,
  };
}
