import type { PlanTask } from '../stored/pairing-records.ts';
import { oneLine } from '../text.ts';

export const MAX_TASK_LENGTH = 200;

/** What loopd takes from a plan. The agents get its whole text. */
export interface Outline {
  title: string | undefined;
  /** The first sentence or so, for a plan without a title. */
  opening?: string;
  tasks: PlanTask[];
}

/** A field of JSON or YAML as one line; empty unless it is a text or a number. */
export function wordsOf(value: unknown): string {
  return typeof value === 'string' || typeof value === 'number' ? oneLine(String(value), 2 * MAX_TASK_LENGTH) : '';
}
