import { join } from 'node:path';
import { runTurn } from '../agents/turn.ts';
import { loadSettings } from '../daemon/settings.ts';
import { writeAtomic } from '../notebooks/files.ts';
import { readState } from '../notebooks/history.ts';
import { lockFolder } from '../notebooks/lock.ts';
import type { Place } from '../notebooks/paths.ts';
import { reap, startOwner } from '../processes/owner.ts';
import { isUnwritten } from '../protocol/brief/edit.ts';
import { parseBrief } from '../protocol/brief/parse.ts';
import { briefLines, hasContent, headingOf } from '../protocol/brief/sections.ts';
import { addSpend, NO_SPEND, type Spend } from '../protocol/budget.ts';
import type { Config } from '../protocol/config/schema.ts';
import { EXIT, LoopdError } from '../protocol/errors.ts';
import { closes, codeBlocks, fenceOf } from '../protocol/fences.ts';
import { splitLines } from '../protocol/message/labels.ts';
import { admit } from '../protocol/policy/admission.ts';
import { rightsOf } from '../protocol/policy/rights.ts';
import { clip, fenced, printable } from '../protocol/text.ts';
import type { AgentName, TurnEvent } from '../protocol/turn.ts';
import { currentBrief, initNotebook, template, writeBrief } from './init.ts';

export interface DraftOptions {
  notes: string;
  config: Config;
  signal: AbortSignal;
  onEvent(event: TurnEvent): void;
}

export interface Draft {
  text: string;
  /** What the architect said beside the brief; may be empty. */
  remarks: string;
  spend: Spend;
}

const LONGEST_REMARKS = 4000;

export async function configForDraft(place: Place, architect: AgentName | undefined): Promise<Config> {
  return (await loadSettings(place, { architect }, readState(place.dir).settings, ['architect'])).config;
}

/** Has the architect draft brief.md. It never replaces what a user wrote, and starts nothing. */
export async function draftBrief(place: Place, options: DraftOptions): Promise<Draft> {
  const path = join(place.dir, 'brief.md');
  const before = currentBrief(place);
  if (!isUnwritten(before) || briefLines(before).some(hasContent)) {
    throw new LoopdError(`${path} already has your text in it. Edit it, or move it away to have a new one drafted.`);
  }
  if (options.config.architect.agent === 'external') {
    throw new LoopdError(`The architect is external, so nobody can draft. Write ${path}, or pass --architect AGENT.`);
  }
  initNotebook(place);
  // A lock of its own: a daemon that waits for this very brief holds the notebook's.
  const folder = join(place.dir, 'turns', 'draft');
  const { lock, holder } = lockFolder(folder, 'draft');
  if (!lock) throw new LoopdError(`A draft is already being written (pid ${holder.pid}). Wait for it.`);
  await lock.reapEarlier(reap);
  const owner = startOwner(lock.token);
  try {
    const draft = await ask(owner, place, folder, options);
    if (currentBrief(place) !== before) {
      writeAtomic(join(folder, 'brief.md'), draft.text);
      throw new LoopdError(`${path} was edited meanwhile, and is kept. The draft is ${join(folder, 'brief.md')}.`);
    }
    writeBrief(place, draft.text);
    return draft;
  } finally {
    await owner.close();
    lock.release();
  }
}

async function ask(owner: ReturnType<typeof startOwner>, place: Place, folder: string, options: DraftOptions) {
  const { notes, config, signal, onEvent } = options;
  const given = notes.trim()
    ? fenced(notes)
    : `There are none. The pairing is named "${place.pairing}": propose the goal.`;
  let prompt = `${template('draft.md')}\n# The user's notes\n\n${given}\n`;
  let spend = NO_SPEND;
  for (const attempt of [1, 2]) {
    const admission = admit({ limits: config.limits, spent: spend }, { now: Date.now() });
    if (admission.kind !== 'grant') {
      const why = admission.kind === 'pause' ? admission.limit : admission.why;
      throw new LoopdError(
        `The first draft, ${join(folder, 'answer.md')}, is no usable brief, and ${why}. Raise it, or mend that draft.`,
        EXIT.needsPerson,
      );
    }
    writeAtomic(join(folder, `prompt-${attempt}.md`), prompt, { sync: false });
    const { pairing: LOOPD_PAIRING, dir: LOOPD_NOTEBOOK, project: LOOPD_PROJECT } = place;
    const outcome = await runTurn(owner, {
      role: 'architect',
      rights: rightsOf('architect', config.architect),
      config: config.architect,
      limits: config.limits,
      prompt,
      cwd: place.project,
      env: { LOOPD_ROLE: 'architect', LOOPD_SEQ: '0', LOOPD_PAIRING, LOOPD_NOTEBOOK, LOOPD_PROJECT },
      outputPath: join(folder, `output-${attempt}.log`),
      resume: null,
      budgetUsd: admission.grant.budgetUsd,
      signal,
      onEvent,
    });
    spend = addSpend(spend, { ...outcome.usage, turns: 1, runMs: outcome.ms });
    if (outcome.kind !== 'answered') {
      const why = outcome.kind === 'failed' ? outcome.failure.message : 'it was interrupted';
      throw new LoopdError(`The architect wrote no draft: ${why}`, EXIT.failed);
    }
    writeAtomic(join(folder, 'answer.md'), outcome.text, { sync: false });
    const { text, remarks } = splitAnswer(outcome.text);
    const { problems } = parseBrief(text);
    if (problems.length === 0)
      return { text, remarks: clip(remarks, LONGEST_REMARKS, join(folder, 'answer.md')), spend };
    prompt += `\n# Your first draft cannot be used\n\n${fenced(text)}\n\n${fenced(problems.join('\n'))}\n\nWrite it again.\n`;
  }
  throw new LoopdError(
    `The architect's answer is no usable brief. See ${join(folder, 'answer.md')}, or try again.`,
    EXIT.failed,
  );
}

/** The brief is the fenced block that holds its sections, or else the answer from its first heading on. */
function splitAnswer(answer: string): { text: string; remarks: string } {
  const lines = splitLines(printable(answer));
  const textOf = (some: string[]) => some.join('\n').trim();
  const heading = lines.findIndex((line) => /^#{1,6}\s|^\*\*Goal/.test(line));
  const goal = lines.findIndex((line) => headingOf(line)?.title === 'Goal');
  const block = codeBlocks(lines).find(({ start, end }) => start < goal && goal < end);
  const opening = block && fenceOf(lines[block.start]);
  if (!block || !opening) {
    const start = Math.max(0, heading);
    const before = lines.slice(0, start).filter((line) => !fenceOf(line));
    return { text: `${textOf(lines.slice(start))}\n`, remarks: textOf(before) };
  }
  // Within a fence of three marks, the end of a fenced check looks like the end of the brief.
  const end = opening.marks.length > 3 ? block.end : lines.findLastIndex((line) => closes(fenceOf(line), opening));
  const remarks = [textOf(lines.slice(0, block.start)), textOf(lines.slice(end + 1))].filter(Boolean).join('\n\n');
  return { text: `${textOf(lines.slice(block.start + 1, end))}\n`, remarks };
}
