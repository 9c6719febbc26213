import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readIfPresent } from '../notebooks/files.ts';
import { readStep, stepFolder, turnFolder } from '../notebooks/history.ts';
import { commandFor, type Place } from '../notebooks/paths.ts';
import { type CheckResult, describeTests } from '../protocol/checks.ts';
import { ownLines } from '../protocol/message/blocks.ts';
import { ACK, CLOSE, DECISION, OPEN, RATIFY } from '../protocol/message/labels.ts';
import { KEPT_REASONING } from '../protocol/pairing/messages.ts';
import { MAX_ANSWER_BYTES } from '../protocol/turn.ts';
import { stepDiff } from './diff-view.ts';
import { NotFound } from './errors.ts';
import { readInside } from './read-inside.ts';
import type { Timeline } from './timeline.ts';

const MAX_DIFF_BYTES = 512 * 1024;
const MAX_EVIDENCE_BYTES = 128 * 1024;

/** All that there is to read about one step. Without `withPatch`, its diff is only listed. */
export async function stepView(place: Place, timeline: Timeline, seq: number, { withPatch = true } = {}) {
  const step = timeline.step(seq);
  if (!step || seq === 0) throw new NotFound(`There is no step ${seq}.`);
  const texts = { reasoning: '', outlook: '', dispatch: '', reply: null as string | null };
  let checks: CheckResult[] = [];
  let flags: string[] = [];
  for (const fact of step.facts) {
    if ('seq' in fact && fact.seq !== seq) continue;
    if (fact.type === 'answered') Object.assign(texts, { reasoning: fact.reasoning, outlook: fact.outlook });
    if (fact.type === 'dispatch' || fact.type === 'released') texts.dispatch = fact.text;
    if (fact.type === 'adopted-snapshot') texts[fact.to === 'executor' ? 'dispatch' : 'reply'] = fact.text;
    if (fact.type === 'reply') texts.reply = fact.reply.text;
    if (fact.type === 'checks') checks = fact.results;
    if (fact.type === 'audited') flags = fact.flags;
  }
  const { dir } = place;
  const read = (folder: string, name: string, max: number) => readInside([dir], join(folder, name), max);
  // The journal has only the start and the end of a long reasoning.
  const wasCut = step.attempt !== undefined && texts.reasoning.length > KEPT_REASONING;
  const turn = turnFolder(dir, { attempt: step.attempt ?? 0, role: 'architect', seq });
  return {
    ...texts,
    answer: (wasCut && read(turn, 'answer.md', MAX_ANSWER_BYTES)?.text) || null,
    checks: checks.map((result) => ({ ...result, note: describeTests(result.tests) })),
    flags,
    evidence: read(stepFolder(dir, seq), 'evidence.md', MAX_EVIDENCE_BYTES)?.text ?? null,
    diff: withPatch ? read(stepFolder(dir, seq), 'diff.patch', MAX_DIFF_BYTES) : null,
    listing: await stepDiff(place, seq),
    isCollected: timeline.state.isCollected,
    verdict: timeline.verdictOn(seq),
    isAfterVerdict: timeline.verdictOn(seq - 1) !== null,
    ownDispatch: withoutVerdict(texts.dispatch),
    show: commandFor(place, 'show', String(seq)),
  };
}

/** A dispatch opens with the verdict on the step before, which belongs to that one. */
function withoutVerdict(dispatch: string): string {
  const lines = dispatch.split('\n');
  const own = ownLines(lines);
  const [start, end] = [ACK, DECISION].map((label) => own.findIndex((line) => label.test(line))) as [number, number];
  const isBookkeeping = (index: number) => [OPEN, CLOSE, RATIFY].some((label) => label.test(own[index] ?? ''));
  return start === -1
    ? dispatch
    : lines.filter((_, index) => index < start || index >= end || isBookkeeping(index)).join('\n');
}

/** Step `n` or the latest, with nothing cut. `diff` is a path; a file that is gone is written again. */
export async function readStepInFull(place: Place, n: string | undefined) {
  const { step, state } = readStep(place.dir, n === undefined ? undefined : Number(n));
  if (!step) {
    const known = state.seqToExecutor
      ? `Give a number from 1 to ${state.seqToExecutor}.`
      : 'Nothing has been dispatched yet.';
    throw new NotFound(`There is no step${n === undefined ? '' : ` "${n}"`}. ${known}`);
  }
  const folder = stepFolder(place.dir, step.seq);
  const recorded = [step.result, ...step.flags].filter(Boolean).join('\n');
  const diff = join(folder, 'diff.patch');
  if (!existsSync(diff) && !state.isCollected && step.before && step.after && step.before !== step.after) {
    await (await import('./checkpoints.ts')).rewriteDiff(place, state, step.before, step.after, diff);
  }
  return {
    step,
    isCollected: state.isCollected,
    evidence: readIfPresent(join(folder, 'evidence.md')) ?? recorded,
    diff: existsSync(diff) ? diff : null,
  };
}

/** What `loopd show --json` prints. `diff` is null where no file changed, or there is no checkpoint to compare. */
export async function readStepReport(place: Place, n?: number | string) {
  const { step, evidence, diff } = await readStepInFull(place, n?.toString());
  const { seq, dispatch, held, reply, result, flags } = step;
  return { seq, dispatch, held, reply, result, flags, evidence, diff: (diff && readIfPresent(diff)) ?? null };
}
