import type { PlanTask } from '../stored/pairing-records.ts';

/** How the architect names a task: by its number, or by the plan's own id where that is beyond doubt. */

const isNumeric = (id = '') => /^\d[\d.]*$/.test(id);

/** A plan that numbers all its tasks keeps its numbers, as a second numbering would be mistaken for them. */
export function taskNumbers(tasks: readonly PlanTask[]): string[] {
  const own = tasks.flatMap(({ id }) => (id && isNumeric(id) ? [id] : []));
  return new Set(own).size === tasks.length ? own : tasks.map((_, index) => `${index + 1}`);
}

/** Returns a function that gives the places of the tasks that a word or a range stands for, if it is understood. */
export function taskFinder(tasks: readonly PlanTask[]): (name: string) => number[] | undefined {
  const places = new Map<string, number | undefined>();
  for (const [index, { id }] of tasks.entries()) {
    if (!id || /^\d+$/.test(id)) continue;
    places.set(id.toLowerCase(), places.has(id.toLowerCase()) ? undefined : index);
  }
  for (const [index, number] of taskNumbers(tasks).entries()) places.set(number, index);
  return (name) => {
    const word = name.toLowerCase();
    if (word === 'all') return [...tasks.keys()];
    const place = places.get(word);
    if (place !== undefined) return [place];
    // An id may hold dashes of its own.
    for (const { index } of word.slice(0, 90).matchAll(/-/g)) {
      const [first, last] = [places.get(word.slice(0, index)), places.get(word.slice(index + 1))];
      if (first !== undefined && last !== undefined && first <= last) return [...tasks.keys()].slice(first, last + 1);
    }
    return undefined;
  };
}
