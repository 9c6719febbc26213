import { plural } from '../text.ts';

export interface TaskCount {
  total: number;
  done: number;
}

/** As in "3 of 5 tasks"; empty without tasks. */
export function describeTasks(tasks: TaskCount | null | undefined): string {
  return tasks ? `${tasks.done} of ${plural(tasks.total, 'task')}` : '';
}
