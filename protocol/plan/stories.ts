import { isTree } from '../config/tree.ts';
import { errorMessage, LoopdError } from '../errors.ts';
import type { PlanTask } from '../stored/pairing-records.ts';
import { oneLine } from '../text.ts';
import { MAX_TASK_LENGTH, type Outline, wordsOf } from './outline.ts';

const SHAPE = '{"userStories": [{"id": "US-001", "title": "…", "passes": false}]}';
/** `project` names the product and not this work, so it comes last. */
const TITLE_KEYS = ['title', 'feature', 'featureName', 'description', 'name', 'project', 'projectName'];

/** A prd.json. */
export function outlineStories(text: string): Outline {
  const parsed = parseJson(text);
  // Some keep only the list.
  const document = Array.isArray(parsed) ? { userStories: parsed } : parsed;
  const stories = isTree(document) ? document.userStories : undefined;
  if (!isTree(document) || !Array.isArray(stories)) {
    throw new LoopdError(`it is JSON without a list "userStories". Give it the form ${SHAPE}, or write it as Markdown`);
  }
  if (stories.length === 0) throw new LoopdError('its list "userStories" is empty. Add a story');
  const title = TITLE_KEYS.map((key) => wordsOf(document[key])).find(Boolean);
  return { title, tasks: stories.map(taskOf) };
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const message = errorMessage(error);
    const position = /at position (\d+)/.exec(message)?.[1];
    const where = position ? `, at its line ${text.slice(0, Number(position)).split('\n').length}` : '';
    throw new LoopdError(`it is not valid JSON${where} (${oneLine(message)}). Mend that`);
  }
}

function taskOf(story: unknown, index: number): PlanTask {
  const fields = isTree(story) ? story : { title: story };
  const [id, priority] = [wordsOf(fields.id), wordsOf(fields.priority)];
  const title = wordsOf(fields.title) || wordsOf(fields.name) || wordsOf(fields.description);
  const name = `story ${index + 1}${id && ` (${id})`}`;
  if (!title) throw new LoopdError(`${name} has neither a "title" nor a "description". Give it one`);
  const passes = fields.passes ?? false;
  if (typeof passes !== 'boolean') {
    throw new LoopdError(`${name} has "passes": ${oneLine(JSON.stringify(passes), 40)}. Write true or false, unquoted`);
  }
  return {
    text: oneLine(`${id} ${title}`, MAX_TASK_LENGTH),
    done: passes,
    ...(/^[\w.-]{1,40}$/.test(id) && { id }),
    ...(priority && { priority: oneLine(priority, 20) }),
  };
}
