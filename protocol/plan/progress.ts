import { plural } from '../text.ts';

export interface TaskCount {
  total: number;
  done: number;
}

/** As in "3 of 5 tasks"; empty without tasks. An adopted notebook may have anything under that key. */
export function describeTasks(tasks: TaskCount | null | undefined): string {
  return typeof tasks?.total === 'number' && typeof tasks.done === 'number'
    ? `${tasks.done} of ${plural(tasks.total, 'task')}`
    : '';
}
