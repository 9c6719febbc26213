import { countTasks, standingTasks } from '../../protocol/pairing/task-list.ts';
import { describeTasks } from '../../protocol/plan/progress.ts';
import { taskNumbers } from '../../protocol/plan/task-names.ts';
import { fenced, oneLine } from '../../protocol/text.ts';
import { isBriefNew } from './criteria.ts';
import { type PromptInput, section } from './parts.ts';

/** The brief has each task in full, so a long list gives only enough of each to find it there. */
const LIST_BUDGET = 24_000;
const SHORTEST_ROW = 40;

const HOW_TO_MARK =
  'The user follows the work by these marks. Once you have seen for yourself that tasks are done, add a line such as ' +
  '`TASKS DONE: 2, 5-7` to your block, after the ACK, with nothing else on it. `TASKS UNDONE: 2` takes a mark back. ' +
  'Both may stand beside a dispatch or a STATUS, and one step may cover several tasks. Mark all that are done before ' +
  'or with COMPLETE. Leave unmarked a task that was not done or not needed, and say why in a NOTE: the user is shown it.';

export function tasksToMark(input: PromptInput): string {
  const tasks = standingTasks(input.state);
  if (tasks.length === 0) return '';
  const numbers = taskNumbers(tasks);
  const count = `The plan has ${describeTasks(countTasks(input.state))} done.`;
  if (!isBriefNew(input)) {
    const open = numbers.filter((_, index) => !tasks[index]?.done).join(', ');
    return section('Tasks', open ? `${count} Yet to get a \`TASKS DONE:\` line: ${open}.` : count);
  }
  const length = Math.max(SHORTEST_ROW, Math.floor(LIST_BUDGET / tasks.length));
  const rows = tasks.map(
    ({ text, done, priority }, index) =>
      `${numbers[index]}: [${done ? 'x' : ' '}] ${oneLine(text, length)}${priority ? ` (priority ${priority})` : ''}`,
  );
  return section(
    'Tasks',
    `${count} This list is current, and the plan's own marks are not.`,
    fenced(rows.join('\n')),
    HOW_TO_MARK,
  );
}
