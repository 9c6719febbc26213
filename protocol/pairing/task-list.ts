import type { TaskCount } from '../plan/progress.ts';
import type { PlanTask } from '../stored/pairing-records.ts';
import type { PairingState } from './state.ts';

type Source = Pick<PairingState, 'brief' | 'taskMarks'>;

/**
 * A mark goes by its task's text, so it follows a task that an edit of the brief moves, and leaves one that is
 * reworded. Tasks that read the same are told apart by their order.
 */
export function taskKeys(tasks: readonly PlanTask[]): string[] {
  const seen = new Map<string, number>();
  return tasks.map(({ text }) => {
    const count = (seen.get(text) ?? 0) + 1;
    seen.set(text, count);
    return `${count}:${text}`;
  });
}

/** The plan's tasks, with the architect's marks on them. */
export function standingTasks({ brief, taskMarks }: Source): PlanTask[] {
  const tasks = brief?.tasks ?? [];
  const keys = taskKeys(tasks);
  return tasks.map((task, index) => ({ ...task, done: taskMarks[keys[index] ?? ''] ?? task.done }));
}

export function countTasks(state: Source): TaskCount | null {
  const tasks = standingTasks(state);
  return tasks.length ? { total: tasks.length, done: tasks.filter(({ done }) => done).length } : null;
}

/** Only a mark that differs from the plan is kept, so a box that the user ticks later is not overruled. */
export function withMarks({ brief, taskMarks }: Source, marks: PairingState['taskMarks']): PairingState['taskMarks'] {
  const tasks = brief?.tasks ?? [];
  const all = { ...taskMarks, ...marks };
  const kept = taskKeys(tasks).filter((key, index) => all[key] === !tasks[index]?.done);
  return Object.fromEntries(kept.map((key) => [key, all[key] === true]));
}
