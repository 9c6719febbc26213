import { join } from 'node:path';
import { checkAgent } from '../../agents/catalog.ts';
import { runTurn } from '../../agents/turn.ts';
import { writeAtomic } from '../../notebooks/files.ts';
import { isoSeconds } from '../../protocol/log-line.ts';
import { unspent } from '../../protocol/policy/admission.ts';
import { reactTo } from '../../protocol/policy/failure.ts';
import { rightsOf } from '../../protocol/policy/rights.ts';
import { identify } from '../../protocol/policy/waits.ts';
import { waitOf } from '../../protocol/research/job-state.ts';
import { slugOf } from '../../protocol/research/slug.ts';
import type { Retry } from '../../protocol/stored/job-facts.ts';
import { fenced, oneLine, plural } from '../../protocol/text.ts';
import type { Conversation, TurnOutcome } from '../../protocol/turn.ts';
import { Admissions, type AdmittedTurn } from './admission.ts';
import type { Attempt, Question } from './job.ts';
import { startMeter } from './meter.ts';
import { Interruption } from './steering.ts';
import type { Workplace } from './workplace.ts';

const FRESH: Retry = { misses: 0, waits: 0, notBefore: 0 };

/** Puts questions to fresh agent processes, under the turn policy. */
export class Researcher {
  readonly #place: Workplace;
  readonly #open = new Set<Promise<Attempt>>();
  readonly #admissions: Admissions;
  #checked = false;

  constructor(place: Workplace) {
    this.#place = place;
    this.#admissions = new Admissions(place, () => this.#open.size);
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
    const { record, steering, project, config } = this.#place;
    const { key, step } = question;
    if (!this.#checked) {
      this.#place.needAgent();
      checkAgent('researcher', config.researcher, config.limits, project);
      this.#checked = true;
    }
    record.add([]);
    const conclude = (attempt: Attempt) => {
      record.add([{ type: 'answered', key, attempt }]);
      return attempt;
    };
    let cut: { agent: string; conversation: Conversation | null } | undefined;
    for (;;) {
      const turn = await this.#admissions.admit(question);
      const { agent } = turn.config.researcher;
      const retry = record.state.retries.get(key) ?? FRESH;
      const outcome = await this.#wake(question, retry, turn, cut?.agent === agent ? cut.conversation : null);
      // What a turn found out with its share of the budget is not paid for twice.
      cut =
        outcome.kind === 'failed' && outcome.failure.kind === 'budget'
          ? { agent, conversation: outcome.conversation }
          : undefined;
      if (outcome.kind === 'cancelled') throw steering.signal.reason;
      if (outcome.kind === 'failed') {
        if (this.#retryAfter(outcome, question, turn, persist)) continue;
        return conclude({ kind: 'failed', failure: outcome.failure });
      }
      const { text, toolCalls } = outcome;
      const complaint = question.check?.(text);
      if (complaint === undefined || (!persist && retry.complaint))
        return conclude({ kind: 'answered', text, toolCalls });
      const misses = retry.misses + 1;
      const message = `${step}: the answer could not be used. ${complaint}`;
      record.add([{ type: 'missed', key, retry: { ...FRESH, misses, complaint } }], ['miss', message]);
      if (persist && misses >= turn.config.limits.misses)
        throw new Interruption({ kind: 'paused', reason: 'misses', message });
    }
  }

  /** Records what follows a failed turn. False means that the failure stands. */
  #retryAfter(
    { failure, usage }: TurnOutcome & { kind: 'failed' },
    { key, step }: Question,
    { config, grant }: AdmittedTurn,
    persist: boolean,
  ): boolean {
    const { record, handOff } = this.#place;
    const { misses, complaint } = record.state.retries.get(key) ?? FRESH;
    const agent = identify(config.researcher).key;
    const { usageLimits } = waitOf(record.state, key, agent);
    const { backoff, limits } = config;
    const reaction = reactTo(failure, {
      now: Date.now(),
      misses,
      usageLimits,
      resumed: false,
      grant,
      costUsd: usage.costUsd,
      backoff,
      maxMisses: limits.misses,
    });
    if (reaction.miss && !persist) return false;
    const message = `${step}: ${failure.message}`;
    if (reaction.kind === 'pause') throw new Interruption({ kind: 'paused', reason: reaction.reason, message });
    const retry: Retry = {
      misses: misses + Number(reaction.miss),
      waits: reaction.usageLimits,
      notBefore: reaction.at,
      agent,
      complaint: failure.kind === 'too_large' ? failure.message : complaint,
    };
    const cause =
      failure.kind === 'budget' ? `${step}: it used up its share of limits.cost_usd.` : oneLine(message, 320);
    record.add(
      [{ type: 'missed', key, retry }],
      [reaction.miss ? 'miss' : 'wait', `${cause} Next try at ${isoSeconds(reaction.at)}.`],
    );
    if (failure.kind === 'context') handOff(`The agent's context filled up in ${step}.`);
    return true;
  }

  async #wake(
    question: Question,
    retry: Retry,
    { config, grant, number }: AdmittedTurn,
    resume: Conversation | null,
  ): Promise<TurnOutcome> {
    const { id, project, dir, workdir, record, steering, owner, progress } = this.#place;
    const { key, step } = question;
    const name = join(dir, 'turns', `${String(number).padStart(3, '0')}-${slugOf(step, 40)}`);
    const prompt = this.#promptFor(question, retry);
    writeAtomic(`${name}.prompt.md`, prompt, { sync: false });
    let reserved: number | undefined = unspent(grant);
    const meter = startMeter((spend) => {
      try {
        reserved &&= Math.max(0, reserved - spend.costUsd);
        this.#admissions.account(key, reserved, spend);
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
        LOOPD_SEQ: String(number),
        LOOPD_PROJECT: project,
        LOOPD_PAIRING: pairing,
        LOOPD_NOTEBOOK: notebook ?? dir,
      },
      outputPath: `${name}.output.log`,
      resume,
      budgetUsd: grant.budgetUsd,
      signal: steering.signal,
      onEvent(event) {
        if (event.type === 'progress') meter.read(event.usage);
        if (event.type === 'tool') progress(step, `${plural(++calls, 'call')}; ${event.summary}`);
      },
    }).finally(meter.stop);
    reserved = undefined;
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
