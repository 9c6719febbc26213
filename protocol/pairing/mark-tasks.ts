import type { TaskLine } from '../message/task-marks.ts';
import { describeTasks } from '../plan/progress.ts';
import { taskFinder } from '../plan/task-names.ts';
import { oneLine } from '../text.ts';
import { countTasks, standingTasks, taskKeys } from './task-list.ts';
import type { StateUpdate } from './update.ts';

/** A name that is not understood is told to the architect and not refused, as a count is not worth a turn. */
export function markTasks(update: StateUpdate, lines: readonly TaskLine[]): void {
  const tasks = standingTasks(update.state);
  if (tasks.length === 0 || lines.length === 0) return;
  const find = taskFinder(tasks);
  const wanted = new Map<number, boolean>();
  const unread: string[] = [];
  for (const { done, entries } of lines) {
    for (const words of entries) {
      const places = words.map(find);
      // The other words may deny it, as in "3 not yet".
      if (places.includes(undefined)) unread.push(words.join(' '));
      else for (const place of places.flatMap((each) => each ?? [])) wanted.set(place, done);
    }
  }
  const keys = taskKeys(tasks);
  const changed = [...wanted].filter(([place, done]) => tasks[place]?.done !== done);
  if (changed.length) {
    const marks = Object.fromEntries(changed.map(([place, done]) => [keys[place], done]));
    update.record({ type: 'tasks-marked', marks });
    const names = changed.map(([place, done]) => `${done ? '' : 'undone: '}${oneLine(tasks[place]?.text ?? '', 60)}`);
    update.log('architect', 'tasks', `${describeTasks(countTasks(update.state))} done; ${oneLine(names.join('; '))}`);
  }
  if (unread.length === 0) return;
  const shown = oneLine(unread.join(', '), 600);
  update.mail('notice', 'These name no single task, so they marked none. Give only numbers from "Tasks"', shown);
  update.log('loopd', 'warning', `the architect marked what is no task of the plan: ${shown}`);
}
