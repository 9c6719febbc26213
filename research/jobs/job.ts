import type { Config } from '../../protocol/config/schema.ts';
import type { Answer, Attempt } from '../../protocol/stored/job-facts.ts';
import type { Coverage, JobResult, Outlook, Round } from '../../protocol/stored/job-progress.ts';

export type { Answer, Attempt } from '../../protocol/stored/job-facts.ts';
export type { Coverage, Gate, JobResult, Outlook, Round } from '../../protocol/stored/job-progress.ts';

/**
 * A kind of job is a durable function. `run` starts from the top on every run of the job (the first, one after a
 * crash, one that brings an answer), and whatever it did through `job` under a key comes back from the journal.
 *
 * `Params` are plain JSON, recorded, and given again on resume. `Input` belongs to one invocation and is not recorded.
 */
export interface JobKind<Params = unknown, Input = unknown> {
  name: string;
  /** The params for `RESEARCH: <kind> <topic>` and for a scheduled job. Throw a LoopdError to refuse. */
  fromTopic(topic: string, project: string, workdir?: string): Params;
  /** One line that says what the job is about. `earlier` is what its last run said. */
  topic(params: Params, earlier?: string): string;
  /** A fixed id ([a-z0-9-]+), for a job that lives across invocations. Without it each invocation is a new job. */
  identity?(params: Params): string;
  /** Let every error from `job` pass. A LoopdError with exit code 2 refuses the invocation: the job stays as it was. */
  run(job: Job, params: Params, input: Input | undefined): Promise<JobResult>;
}

export interface Question {
  /** Unique in the job. Once answered, the same key never wakes an agent again. */
  key: string;
  /** LOOPD_STEP: the channel, framework slug or phase. */
  step: string;
  prompt: string;
  /** Says what is wrong with an answer, if anything is. It is then asked for again at once, with that. */
  check?(text: string): string | undefined;
  /** False keeps the latest handoff out of the prompt of a resumed job. */
  handoff?: boolean;
  /** True starts the agent in the job's `workdir`, in place of the project. */
  inWorktree?: boolean;
}

export interface Job {
  readonly id: string;
  /** Absolute paths: the project, and the job's folder. */
  readonly project: string;
  readonly dir: string;
  /** The worktree of the pairing that ordered the job, if it has one; else the project. */
  readonly workdir: string;
  readonly config: Config;
  /** This run was started by a pairing, so nobody is at a terminal. */
  readonly child: boolean;
  /** How many earlier runs ended as `failed`. */
  readonly failures: number;
  /** Aborted by a stop or a signal. */
  readonly signal: AbortSignal;

  /**
   * One fresh researcher process, with the shared retry, budget, pause and stop. Several may run at once. It throws
   * when the job has to end unfinished; the job then writes its handoff. The agent is looked for only here.
   */
  ask(question: Question): Promise<Answer>;
  /**
   * Like `ask`, but a failed process is the result and is not retried (usage limits are still waited out). An answer
   * that `check` refuses is asked for again once, and the second one stands.
   */
  attempt(question: Question): Promise<Attempt>;

  /** Runs a program of the user's in the project. Returns what went wrong, if anything did. */
  exec(argv: readonly string[], input: string): Promise<string | undefined>;

  /** Runs `work` once, and gives its JSON result again on later runs. */
  remember<T>(key: string, work: () => T | Promise<T>): Promise<T>;
  /** Durable JSON values that may change. They share their keys with `remember`. */
  get<T>(key: string): T | undefined;
  set(key: string, value: unknown): void;

  /** A line in log.md, also shown as progress. With `once`, a key, later runs do not repeat it. */
  log(tag: string, headline: string, once?: string): void;
  /** The live state of one step, for the terminal. It is not recorded. */
  progress(step: string, state: string): void;

  /** Adds or updates rows of coverage-manifest.md, by name. `replace` drops the others. */
  cover(facets: Coverage[], options?: { replace?: boolean }): void;
  /** Records a round, its findings file and its line in the round log. Returns its number. */
  round(round: Round): number;
  /** Records what a handoff should say from now on. Fields left out keep their values. */
  outlook(outlook: Partial<Outlook>): void;

  /**
   * Change files, by paths relative to the project. Each is atomic, refuses a path that leads outside the project
   * (through a symlink too), and is recorded so that a pairing does not take it for the executor's change.
   */
  write(path: string, text: string): void;
  move(from: string, to: string): void;
  remove(path: string): void;
}
