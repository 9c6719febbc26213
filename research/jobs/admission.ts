import { checkAgent } from '../../agents/catalog.ts';
import { readState } from '../../notebooks/history.ts';
import { holderOf } from '../../notebooks/lock.ts';
import { addSpend, type Spend } from '../../protocol/budget.ts';
import type { Config } from '../../protocol/config/schema.ts';
import { errorMessage } from '../../protocol/errors.ts';
import { isoSeconds } from '../../protocol/log-line.ts';
import { budgetOf } from '../../protocol/pairing/budget.ts';
import { admit, type Budget, unspent, waitForTime } from '../../protocol/policy/admission.ts';
import { identify } from '../../protocol/policy/waits.ts';
import { type JobState, waitOf } from '../../protocol/research/job-state.ts';
import { loadJobConfig } from './config.ts';
import type { Question } from './job.ts';
import { Interruption } from './steering.ts';
import type { Permitted, Workplace } from './workplace.ts';

/** `number` counts the job's turns. */
export type AdmittedTurn = Permitted & { number: number };

const BUDGET_POLL_MS = 500;

/** Gets a job's turns their grants: from the turn policy, or as a child from its pairing. */
export class Admissions {
  readonly #place: Workplace;
  readonly #openQuestions: () => number;
  /** What each running turn may still spend, by its question. */
  readonly #reserved = new Map<string, number>();
  #config: Config;
  #reading = { runs: 0, done: Promise.resolve() };

  constructor(place: Workplace, openQuestions: () => number) {
    this.#place = place;
    this.#openQuestions = openQuestions;
    this.#config = place.config;
  }

  /** Returns once the turn is granted and counted. */
  async admit({ key, step }: Question): Promise<AdmittedTurn> {
    const { id, record, steering, permit, progress } = this.#place;
    for (let until = 0; ; ) {
      await steering.pass(until, () => progress(step, 'paused'));
      await this.#readConfigAfterRun();
      const config = this.#config;
      const timetable = { now: Date.now() };
      const turns = this.#openQuestions() - this.#reserved.size;
      const wait = waitOf(record.state, key, identify(config.researcher).key);
      const delay = permit && waitForTime(timetable, wait);
      if (permit && !delay) return this.#begin(key, await permit(turns, steering.signal));

      const admission = delay ?? admit(budgetOfJob(id, record.state, config, turns), timetable, wait);
      if (admission.kind === 'grant') return this.#begin(key, { grant: admission.grant, config });
      if (admission.kind === 'pause')
        throw new Interruption({ kind: 'paused', reason: 'limit', message: `${admission.limit}.` });
      until = admission.until ?? timetable.now + BUDGET_POLL_MS;
      progress(step, admission.until ? `waiting until ${isoSeconds(until)}` : `waiting for ${admission.why}`);
    }
  }

  /** Records a turn's spend, and what it may still spend; undefined once it has ended. */
  account(key: string, reservedUsd: number | undefined, spend: Partial<Spend>): void {
    if (reservedUsd === undefined) this.#reserved.delete(key);
    else this.#reserved.set(key, reservedUsd);
    const total = [...this.#reserved.values()].reduce((sum, each) => sum + each, 0);
    this.#place.record.add([{ type: 'spent', spend, reservedUsd: total }]);
  }

  #begin(key: string, permitted: Permitted): AdmittedTurn {
    this.#config = permitted.config;
    this.account(key, unspent(permitted.grant), { turns: 1 });
    return { ...permitted, number: this.#place.record.state.spend.turns };
  }

  /** A run from a terminal reads its config anew at each RUN. A child gets its pairing's with each turn. */
  async #readConfigAfterRun(): Promise<void> {
    const { steering, permit } = this.#place;
    if (!permit && this.#reading.runs !== steering.runs)
      this.#reading = { runs: steering.runs, done: this.#readConfig() };
    await this.#reading.done;
  }

  async #readConfig(): Promise<void> {
    const { project, record } = this.#place;
    try {
      const { config } = await loadJobConfig(project, record.state.parent);
      checkAgent('researcher', config.researcher, config.limits, project);
      this.#config = config;
    } catch (error) {
      record.add([], ['warning', `the config was not taken: ${errorMessage(error)}`]);
    }
  }
}

/** For a run from a terminal. While a pairing still waits for the job, the two share one budget. */
function budgetOfJob(id: string, job: JobState, { limits }: Config, turns: number): Budget {
  const { parent, spend, forParent, reservedUsd } = job;
  const pairing = parent && readState(parent.notebook);
  const order = pairing?.jobs.findLast((each) => each.id === id && each.status !== 'ended');
  if (!parent || !pairing || !order) return { limits, spent: spend, reservedUsd, claimants: turns };
  const others = budgetOf(
    { ...pairing, jobs: pairing.jobs.filter((each) => each !== order) },
    { job: order.number, turns },
  );
  const spent = addSpend(others.spent, forParent.spend);
  // What a dead daemon had reserved will not be spent.
  if (!holderOf(parent.notebook)) return { limits, spent, reservedUsd, claimants: turns };
  return { ...others, limits, spent, reservedUsd: reservedUsd + (others.reservedUsd ?? 0) };
}
