import { join } from 'node:path';
import { checkAgent } from '../../agents/catalog.ts';
import { runTurn } from '../../agents/turn.ts';
import { writeAtomic } from '../../notebooks/files.ts';
import type { ProcessOwner } from '../../processes/owner.ts';
import { dollarsLeft, limitReached } from '../../protocol/budget.ts';
import type { Config } from '../../protocol/config/schema.ts';
import { isoSeconds } from '../../protocol/log-line.ts';
import { rightsOf } from '../../protocol/policy/rights.ts';
import type { Retry } from '../../protocol/research/job-state.ts';
import { slugOf } from '../../protocol/research/slug.ts';
import { reactTo } from '../../protocol/retry.ts';
import { fenced, oneLine, plural } from '../../protocol/text.ts';
import type { Failure, TurnOutcome } from '../../protocol/turn.ts';
import { spendThatCounts } from './config.ts';
import type { Attempt, Question } from './job.ts';
import { startMeter } from './meter.ts';
import type { JobRecord } from './record.ts';
import { Interruption, type Steering } from './steering.ts';

/** A pairing's leave to start one turn. It keeps the pause and the budget of a child job. */
export type Permit = (signal: AbortSignal) => Promise<{ budgetUsd?: number }>;

export interface Workplace {
  id: string;
  project: string;
  dir: string;
  workdir: string;
  config: Config;
  record: JobRecord;
  steering: Steering;
  owner: ProcessOwner;
  permit?: Permit;
  /** Throws if no researcher is set or installed. Called before the first turn. */
  needAgent(): void;
  handOff(what: string): void;
  progress(step: string, state: string | null): void;
}

const FRESH: Retry = { misses: 0, waits: 0, notBefore: 0 };

/** Puts questions to fresh agent processes, with the retry and budget rules of a pairing. */
export class Researcher {
  readonly #place: Workplace;
  readonly #open = new Set<Promise<Attempt>>();
  #checked = false;

  constructor(place: Workplace) {
    this.#place = place;
  }

  /** With `persist`, a failure is retried until the job pauses. Without, it is the result. */
  async put(question: Question, persist: boolean): Promise<Attempt> {
    const known = this.#place.record.state.answers.get(question.key);
    if (known && (known.kind === 'answered' || !persist)) return known;
    const asking = this.#pursue(question, persist);
    this.#open.add(asking);
    try {
      return await asking;
    } finally {
      this.#open.delete(asking);
      this.#place.progress(question.step, null);
    }
  }

  async idle(): Promise<void> {
    await Promise.allSettled(this.#open);
  }

  async #pursue(question: Question, persist: boolean): Promise<Attempt> {
    const { record, config, steering, project, progress } = this.#place;
    const { key, step } = question;
    if (!this.#checked) {
      this.#place.needAgent();
      checkAgent('researcher', config.researcher, config.limits, project);
      this.#checked = true;
    }
    record.add([]);
    for (;;) {
      const retry = record.state.retries.get(key) ?? FRESH;
      if (retry.notBefore > Date.now()) progress(step, `waiting until ${isoSeconds(retry.notBefore)}`);
      await steering.clearance(retry.notBefore, () => progress(step, 'paused'));
      const outcome = await this.#wake(question, retry);
      if (outcome.kind === 'cancelled') throw steering.signal.reason;
      const settle = (attempt: Attempt) => {
        record.add([{ type: 'answered', key, attempt }]);
        return attempt;
      };
      if (outcome.kind === 'failed') {
        if (this.#retryAfter(outcome.failure, question, retry, persist)) continue;
        return settle({ kind: 'failed', failure: outcome.failure });
      }
      const { text, toolCalls } = outcome;
      const complaint = question.check?.(text);
      if (complaint === undefined || (!persist && retry.complaint))
        return settle({ kind: 'answered', text, toolCalls });
      const misses = retry.misses + 1;
      const message = `${step}: the answer could not be used. ${complaint}`;
      record.add([{ type: 'missed', key, retry: { ...FRESH, misses, complaint } }], ['miss', message]);
      if (persist && misses >= config.limits.misses)
        throw new Interruption({ kind: 'paused', reason: 'misses', message });
    }
  }

  /** Records what follows a failed turn. False means that the failure stands. */
  #retryAfter(failure: Failure, { key, step }: Question, retry: Retry, persist: boolean): boolean {
    const { record, config, handOff } = this.#place;
    const { backoff, limits } = config;
    const reaction = reactTo(failure, { ...retry, now: Date.now(), resumed: false, backoff, maxMisses: limits.misses });
    if (reaction.miss && !persist) return false;
    const message = `${step}: ${failure.message}`;
    if (reaction.kind === 'pause') throw new Interruption({ kind: 'paused', reason: reaction.reason, message });
    const next: Retry = {
      misses: retry.misses + Number(reaction.miss),
      waits: reaction.waited ? retry.waits + 1 : 0,
      notBefore: reaction.at,
      complaint: failure.kind === 'too_large' ? failure.message : retry.complaint,
    };
    record.add(
      [{ type: 'missed', key, retry: next }],
      [reaction.waited ? 'wait' : 'miss', `${oneLine(message, 320)} Next try at ${isoSeconds(reaction.at)}.`],
    );
    if (failure.kind === 'context') handOff(`The agent's context filled up in ${step}.`);
    return true;
  }

  async #wake(question: Question, retry: Retry): Promise<TurnOutcome> {
    const { id, project, dir, workdir, config, record, steering, owner, permit, progress } = this.#place;
    const { step } = question;
    const granted = permit && (await permit(steering.signal));
    const spend = granted ? record.state.spend : spendThatCounts(id, record.state);
    const limit = granted ? undefined : limitReached(spend, config.limits);
    if (limit) throw new Interruption({ kind: 'paused', reason: 'limit', message: `${limit}.` });
    const left = granted ? granted.budgetUsd : dollarsLeft(spend, config.limits);
    record.add([{ type: 'spent', spend: { turns: 1 } }]);

    const name = join(dir, 'turns', `${String(record.state.spend.turns).padStart(3, '0')}-${slugOf(step, 40)}`);
    const prompt = this.#promptFor(question, retry);
    writeAtomic(`${name}.prompt.md`, prompt, { sync: false });
    const meter = startMeter((spend) => {
      try {
        record.add([{ type: 'spent', spend }]);
      } catch (error) {
        // A timer has no caller to throw to, and a turn whose spend cannot be recorded must not go on.
        steering.halt(error);
      }
    });
    let calls = 0;
    progress(step, retry.misses ? 'trying again' : 'working');
    const { pairing, notebook } = record.state.parent ?? {};
    const outcome = await runTurn(owner, {
      role: 'researcher',
      rights: rightsOf('researcher', config.researcher),
      config: config.researcher,
      limits: config.limits,
      prompt,
      cwd: question.inWorktree ? workdir : project,
      readDirs: [dir],
      env: {
        LOOPD_ROLE: 'researcher',
        LOOPD_JOB: id,
        LOOPD_STEP: step,
        LOOPD_SEQ: String(record.state.spend.turns),
        LOOPD_PROJECT: project,
        LOOPD_PAIRING: pairing,
        LOOPD_NOTEBOOK: notebook ?? dir,
      },
      outputPath: `${name}.output.log`,
      resume: null,
      // Turns that run side by side share what is left, so that together they cannot overspend it.
      budgetUsd: left === undefined ? undefined : left / this.#open.size,
      signal: steering.signal,
      onEvent(event) {
        if (event.type === 'progress') meter.read(event.usage);
        if (event.type === 'tool') progress(step, `${plural(++calls, 'call')}; ${event.summary}`);
      },
    }).finally(meter.stop);
    meter.read(outcome.usage);
    if (outcome.denied.length) record.add([], ['denied', `${step}: ${outcome.denied.slice(0, 3).join('; ')}`]);
    if (outcome.kind === 'answered') writeAtomic(`${name}.answer.md`, outcome.text, { sync: false });
    return outcome;
  }

  #promptFor({ prompt, handoff = true }: Question, { complaint }: Retry): string {
    const { handedOff, handoffs } = this.#place.record.state;
    const latest = handoff && handedOff ? handoffs.at(-1) : undefined;
    const parts = [
      latest &&
        `This job is being resumed. Its handoff follows, as background; its links are relative to ` +
          `${join(this.#place.dir, 'references')}. It was written when the job stopped: a gate that it calls open has ` +
          `been answered since, and a file that it names may be gone. Your own task comes after it, and holds where ` +
          `the two differ.\n\n${fenced(latest, 'markdown')}`,
      prompt.trimEnd(),
      complaint &&
        `An earlier answer to this could not be used. Do the task again, and mend this:\n\n${fenced(complaint)}`,
    ];
    return `${parts.filter(Boolean).join('\n\n')}\n`;
  }
}
