import { join, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { configForDraft, draftBrief } from '../../bootstrap/draft.ts';
import { commandFor, locate } from '../../notebooks/paths.ts';
import { decodeText, readUserText } from '../../notebooks/user-text.ts';
import { MAX_BRIEF_BYTES } from '../../protocol/brief/parse.ts';
import { briefLines, hasContent } from '../../protocol/brief/sections.ts';
import { describeSpend } from '../../protocol/budget.ts';
import { LoopdError } from '../../protocol/errors.ts';
import { oneLine } from '../../protocol/text.ts';
import type { AgentName, TurnEvent } from '../../protocol/turn.ts';
import { withSignals } from '../signals.ts';
import { print, quote, style } from '../terminal/style.ts';

export async function draft(
  project: string,
  pairing: string,
  source: string | undefined,
  { architect, notebook }: { architect?: AgentName; notebook?: string },
): Promise<void> {
  const place = locate(project, pairing, notebook);
  const config = await configForDraft(place, architect);
  const notes = await readNotes(source);
  const onEvent = (event: TurnEvent) => event.type === 'tool' && print(style.dim(`  ${oneLine(event.summary)}`));
  await withSignals(async (signal) => {
    const drafted = await draftBrief(place, { notes, config, signal, onEvent }).catch((error) => {
      if (!signal.aborted) throw error;
    });
    if (!drafted) return undefined;
    const { text, remarks, spend } = drafted;
    const hasQuestions = briefLines(text).some((line) => line.section === 'Open questions' && hasContent(line));
    print(quote(text));
    if (remarks) print(`\nBeside the brief, the architect said:\n${quote(remarks)}`);
    print(`\nDrafted ${join(place.dir, 'brief.md')} (${describeSpend(spend)}).`);
    if (hasQuestions) print('Answer its open questions there, or the architect will settle those that it can.');
    print(`Review it, above all the checks, which loopd will run. Then: ${commandFor(place, 'start')}`);
    return 0;
  });
}

async function readNotes(source: string | undefined): Promise<string> {
  if (source === undefined) return '';
  const text =
    source === '-'
      ? decodeText(await buffer(process.stdin), 'stdin')
      : readUserText(resolve(source), MAX_BRIEF_BYTES)?.text;
  if (text === undefined)
    throw new LoopdError(`The notes file "${source}" does not exist. Give a file, or - for stdin.`);
  if (text.length > MAX_BRIEF_BYTES)
    throw new LoopdError(`The notes are over ${MAX_BRIEF_BYTES / 1024} KiB. Shorten them.`);
  return text;
}
