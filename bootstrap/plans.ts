import { basename, parse } from 'node:path';
import { isatty } from 'node:tty';
import { decodeText, readUserStream } from '../notebooks/user-text.ts';
import type { Plan } from '../protocol/brief/plan-block.ts';
import { errorCode, errorMessage, LoopdError } from '../protocol/errors.ts';
import { formatOf, outlinePlan } from '../protocol/plan/read.ts';
import { isBlank, oneLine } from '../protocol/text.ts';

/** Half of what a brief may hold, which leaves room for the rest and for its Decisions log. */
const MAX_PLAN_BYTES = 256 * 1024;
/** As UTF-16 with CRLF, a text takes up to four times its size. */
const MAX_SAVED_BYTES = 4 * MAX_PLAN_BYTES;

export interface GivenPlan extends Plan {
  /** Where it came from, for whoever reads the brief. */
  source: string;
  /** The goal of a brief that is given none. */
  goal: string;
  /** What a pairing may be named after. */
  title: string;
}

const WHY_UNREADABLE: Record<string, string> = {
  ENOENT: 'does not exist',
  ENOTDIR: 'does not exist',
  EISDIR: 'is a folder',
  EACCES: 'may not be read by you',
};

/** `file` is relative to the current folder, or `-` for stdin. */
export async function readPlanFile(file: string): Promise<GivenPlan> {
  if (!file) throw new LoopdError('--plan is empty. Give a file, or - for stdin.');
  const name = file === '-' ? 'The plan on stdin' : `The plan "${oneLine(file, 300)}"`;
  const isPasted = file === '-' && isatty(0);
  if (isPasted) process.stderr.write('Paste the plan, then press Enter and Ctrl-D.\n');
  // Ctrl-D would end process.stdin for good, and the daemon listens there for "stop".
  const bytes = await readUserStream(isPasted ? '/dev/stdin' : file, MAX_SAVED_BYTES).catch((error) => {
    const why = WHY_UNREADABLE[errorCode(error) ?? ''] ?? `cannot be read (${errorMessage(error)})`;
    throw new LoopdError(`${name} ${why}. Give a Markdown file or a prd.json, or - for stdin.`);
  });
  if (!bytes) throw tooLarge(name);
  const text = decodeText(bytes, name);
  const isPipe = file === '-' || /^\/(?:dev|proc)\//.test(file);
  const { plan, title, opening } = acceptPlan({ format: formatOf(text, file), text }, name);
  const goal = title || opening || (isPipe ? 'Carry out the plan' : `Carry out the plan in ${oneLine(basename(file))}`);
  return {
    ...plan,
    source: isPipe ? 'stdin' : basename(file),
    goal,
    title: title || (isPipe ? goal : parse(file).name),
  };
}

/** Refuses a plan that a brief could not hold. `name` opens the message. */
export function acceptPlan({ format, text }: Plan, name: string) {
  if (isBlank(text)) throw new LoopdError(`${name} is empty. Write down what is to be done, or use --goal.`);
  if (Buffer.byteLength(text) > MAX_PLAN_BYTES) throw tooLarge(name);
  try {
    return { plan: { format, text }, ...outlinePlan({ format, text }) };
  } catch (error) {
    throw error instanceof LoopdError ? new LoopdError(`${name} cannot be read: ${error.message}.`) : error;
  }
}

function tooLarge(name: string): LoopdError {
  return new LoopdError(`${name} is over its limit of ${MAX_PLAN_BYTES / 1024} KiB. Shorten it, or split it.`);
}
