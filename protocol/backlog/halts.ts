/** Why a run starts no turn. Each completes "it waits for". */
export const HALTS = {
  stopped: 'the next run, as the last was stopped',
  deadline: 'the next run, as the last reached its --until',
  budget: 'the next run, as the last used up its budget',
  paused: 'the run to be resumed',
};
