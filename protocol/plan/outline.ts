import type { PlanTask } from '../stored/pairing-records.ts';

export const MAX_TASK_LENGTH = 200;

/** What loopd takes from a plan. The agents get its whole text. */
export interface Outline {
  title: string | undefined;
  /** The first sentence or so, for a plan without a title. */
  opening?: string;
  tasks: PlanTask[];
}
