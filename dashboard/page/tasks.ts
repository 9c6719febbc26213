import { h, words } from './dom.ts';
import type { PairingView } from './views.ts';

/** The plan's tasks; nothing for a pairing without any. */
export function drawTasks({ tasks, taskList }: Pick<PairingView, 'tasks' | 'taskList'>) {
  const item = ({ text, done }: (typeof taskList)[number]) => {
    const [tone, sign, label] = done ? ['done', '✓', 'done'] : ['idle', '·', 'not done'];
    const mark = h(`span.mark.${tone}`, { role: 'img', 'aria-label': label, title: label }, sign);
    return h('li', null, mark, h('span', null, words(text)));
  };
  const list = h('ul', { tabindex: 0 }, taskList.map(item));
  return taskList.length > 0 && h('section.card.criteria.tasks', null, h('h2.label', null, `${tasks} done`), list);
}
