import { addSpend } from '../budget.ts';
import { withDefaults } from '../config/defaults.ts';
import { LoopdError } from '../errors.ts';
import { applyToOutbox } from '../notices/outbox.ts';
import { lineupOf } from '../policy/lineup.ts';
import { lifted, makesWay, type Wait } from '../policy/waits.ts';
import type { Fact } from '../stored/pairing-facts.ts';
import type { LedgerRow, Step } from '../stored/pairing-records.ts';
import { withTurnSpend } from './agents.ts';
import { endingChanges } from './apply-ending.ts';
import { type AcceptedConfig, INITIAL_STATE, type Outcome, type PairingState } from './state.ts';
import { withMarks } from './task-list.ts';

export const LEDGER_ROWS = 15;
const MAX_OUTPUTS = 500;
const MAX_ASSUMPTIONS = 20;

/** The state after one more fact. It decides nothing. */
export function apply(state: PairingState, fact: Fact): PairingState {
  return { ...state, ...changes(state, fact) };
}

/** `apply` for a fold that keeps no earlier state. It changes `state` in place, which saves a copy for each fact. */
export function replay(state: PairingState, fact: Fact): PairingState {
  return Object.assign(state === INITIAL_STATE ? { ...state } : state, changes(state, fact));
}

function changes(state: PairingState, fact: Fact): Partial<PairingState> {
  const { running, step, question, assumptions } = state;
  const inStep = (change: Partial<Step>) => ({ step: step && { ...step, ...change } });
  switch (fact.type) {
    case 'adopted':
      return {
        ...fact.state,
        extra: fact.extra,
        wasComplete: fact.state.reason === 'complete',
        outcome: fact.state.reason === 'complete' ? 'judged' : null,
        statusChanges: state.statusChanges + 1,
      };
    case 'adopted-snapshot':
      return {};
    case 'ticks':
      return { ticks: fact.count };
    case 'config': {
      const settings = { ...fact.settings, config: withDefaults(fact.settings.config) } as AcceptedConfig;
      const [was, is] = [state.settings, settings].map((each) =>
        JSON.stringify([each?.config.ntfy, each?.config.webhook]),
      );
      return { settings, noticedHold: was === is ? state.noticedHold : null };
    }
    case 'notice':
      return { outbox: applyToOutbox(state.outbox, fact), noticedHold: fact.notice.hold?.id ?? state.noticedHold };
    case 'notice-sent':
      return { outbox: applyToOutbox(state.outbox, fact) };
    case 'brief':
      return {
        brief: fact.brief,
        briefVersion: state.briefVersion + 1,
        unconfirmed: fact.unconfirmed,
        origin: state.origin || fact.brief.mtimeMs,
      };
    case 'brief-confirmed':
      return { confirmedAt: fact.at, unconfirmed: null };
    case 'decision':
      return { decisions: [...state.decisions, fact.line] };
    case 'decisions-logged':
      return { decisions: [], brief: state.brief && { ...state.brief, text: fact.text, mtimeMs: fact.mtimeMs } };
    case 'control':
      return {
        controlStamp: fact.stamp,
        question: question && { ...question, awaitsOwnPause: false },
        ...(fact.confirmedAt && { confirmedAt: fact.confirmedAt, unconfirmed: null }),
      };
    case 'status':
      return {
        status: fact.status,
        reason: fact.reason,
        detail: fact.detail,
        refusal: fact.refusal ?? null,
        outcome: fact.reason === 'complete' ? (state.outcome ?? outcomeOf(state)) : null,
        statusChanges: state.statusChanges + 1,
        askedForApproval: fact.reason === 'approval' || (state.askedForApproval && fact.status !== 'active'),
        ...(fact.reason === 'complete' && { wasComplete: true, isMending: false }),
        // What is done after a landing is a new change.
        ...(fact.status === 'active' &&
          state.landing && { landing: null, change: null, pullRequest: null, commitSubject: null, setAsideIn: null }),
        ...(fact.status === 'active' && { isCollected: false }),
        ticket: state.ticket && { ...state.ticket, waiting: null },
      };
    case 'command':
      return { lastCommandId: fact.id };
    case 'resumed':
      return { misses: { architect: 0, executor: 0 }, stalls: 0, question: null, refusedCompletion: null };
    case 'escalated':
      return {
        question: {
          text: fact.question,
          afterMail: state.mailCount,
          recommendation: fact.recommendation,
          ...(fact.isAboutReview && { isAboutReview: true }),
        },
        assumptions: assumptions.map((earlier) => ({ ...earlier, isLatest: false })),
      };
    case 'question-clock':
      return { question: question && { ...question, clockFrom: fact.from, awaitsOwnPause: true } };
    case 'assumed':
      return {
        question: null,
        assumptions: [
          ...assumptions.slice(1 - MAX_ASSUMPTIONS),
          { ...fact.assumption, seq: state.seqToExecutor, isLatest: true },
        ],
      };
    case 'answered-late':
      return { assumptions: assumptions.filter(({ hold }) => hold !== fact.hold) };
    case 'mail':
      return { mailCount: state.mailCount + 1, mail: [...state.mail, { ...fact.mail, id: state.mailCount + 1 }] };
    case 'taken':
      return { lastNoteIds: fact.ids };
    case 'turn-started': {
      const { settings, waits } = state;
      const config = settings?.config[fact.turn.role];
      const agent = fact.turn.agent ?? (config ? lineupOf(config)[0].identity : state.lastAgent);
      const wait = waits[agent.key];
      return {
        running: fact.turn,
        startedAt: state.startedAt ?? fact.turn.startedAt,
        attempts: fact.turn.attempt,
        lastAgent: agent,
        playedBy: { ...state.playedBy, [fact.turn.role]: agent },
        waits: wait ? { ...waits, [agent.key]: { ...wait, until: 0 } } : waits,
        tree: fact.tree ?? state.tree,
        ...(fact.turn.role === 'executor' &&
          step && {
            ...inStep({ attempts: step.attempts + 1, before: step.before ?? fact.tree }),
            lastBefore: step.before ? state.lastBefore : { tree: fact.tree, head: fact.head },
            wasComplete: false,
            ...afterChangeOfWork(state),
          }),
      };
    }
    case 'turn-progress':
      return { running: running && { ...running, spend: fact.spend } };
    case 'turn-compacted':
      return { running: running && { ...running, isCompacted: true } };
    case 'turn-ended':
      return {
        running: null,
        spend: addSpend(state.spend, fact.spend),
        spendByAgent: withTurnSpend(state, fact.spend),
      };
    case 'conversation':
      return { conversations: { ...state.conversations, [fact.role]: fact.conversation } };
    case 'handoff':
      return {
        handoffs: fact.number,
        handoff: { role: fact.role, text: fact.text },
        conversations: { ...state.conversations, [fact.role]: null },
      };
    case 'external-seen':
      return { externalSeen: { ...state.externalSeen, [fact.role]: fact.stamp } };
    case 'misses':
      return { misses: { ...state.misses, [fact.role]: fact.count } };
    case 'retry':
      return {
        feedback: fact.feedback,
        waits: withWait(state, { until: fact.retry?.at ?? 0, why: fact.retry?.why ?? '', usageLimits: fact.waits }),
      };
    case 'feedback':
      return { feedback: fact.feedback };
    case 'wait':
      return { waits: withWait(state, fact.wait, fact.agent) };
    case 'waits-lifted':
      return {
        waits: Object.fromEntries(Object.entries(state.waits).map(([key, wait]) => [key, lifted(wait)])),
        liftedAt: fact.at ?? state.liftedAt,
      };
    case 'answered':
      return {
        ...afterMessage(state),
        mail: state.mail.filter(({ id }) => id > fact.mailUpTo),
        processedFromExecutor: state.seqToArchitect > 0 ? state.seqToArchitect : state.processedFromExecutor,
        reasoning: fact.reasoning,
        outlook: fact.outlook || state.outlook,
        qualifications: fact.qualifications,
        ledger: inRow(state, state.seqToArchitect, fact.ack ? { ack: fact.ack } : {}),
      };
    case 'dispatch':
      return {
        turn: 'executor',
        seqToExecutor: fact.seq,
        dispatches: state.dispatches + 1,
        step: { ...newStep(fact.seq, fact.text, fact.headline), briefVersion: state.briefVersion, held: fact.held },
        ledger: [
          ...state.ledger.slice(1 - LEDGER_ROWS),
          { seq: fact.seq, headline: fact.headline, result: '', ack: null },
        ],
      };
    case 'released':
      return {
        ...inStep({ dispatch: fact.text, headline: fact.headline, held: false }),
        ledger: inRow(state, fact.seq, { headline: fact.headline }),
      };
    case 'reply':
      return {
        ...afterMessage(state, fact.reply.status === 'skipped'),
        turn: 'architect',
        seqToArchitect: fact.seq,
        processedFromArchitect: fact.seq,
        lastReply: fact.reply.text,
        ...inStep({
          reply: fact.reply,
          denied: fact.denied,
          allDenied: fact.allDenied,
          previous: state.results,
          previousTree: state.resultsTree,
        }),
      };
    case 'checkpoint':
      return {
        tree: fact.tree ?? state.tree,
        ...(fact.after !== undefined && inStep({ after: fact.tree })),
        ...(fact.surroundings && inStep({ after: fact.tree, surroundings: fact.surroundings })),
      };
    case 'checks':
      return {
        results: fact.results,
        resultsTree: fact.after,
        areResultsFromCleanCopy: fact.inCleanCopy ?? false,
        tree: fact.after ?? state.tree,
        spend: addSpend(state.spend, { runMs: fact.ms }),
        checkOutputs: addPaths(without(state.checkOutputs, fact.untouched ?? []), fact.wrote),
        checkWrites:
          fact.phase === 'baseline'
            ? { baseline: fact.wrote, recent: [] }
            : { ...state.checkWrites, recent: [...state.checkWrites.recent.slice(-1), fact.wrote] },
        flaky: [
          ...new Set([...state.flaky, ...fact.results.flatMap(({ command, flaky }) => (flaky ? [command] : []))]),
        ],
        ...(fact.phase !== 'step' && { lastFullRun: fact.results, fullResults: fact.results }),
        ...(fact.phase === 'final' && fact.results.every(({ passed }) => passed) && { lastRefusal: null }),
        ...(fact.phase === 'baseline' && { baseline: fact.results, startTree: fact.after }),
        ...(fact.phase === 'baseline' && state.seqToExecutor === 0 && { firstBaseline: fact.results }),
        ...(fact.phase === 'step' && inStep({ checked: true, newOutputs: without(fact.wrote, state.checkOutputs) })),
      };
    case 'remarked':
      return { remarked: [...state.remarked.slice(-99), fact.key] };
    case 'baseline-dropped':
      return { baseline: null };
    case 'audited':
      return {
        ...inStep({ audited: true }),
        stalls: fact.stalls,
        ledger: inRow(state, fact.seq, { result: fact.result }),
      };
    case 'completion':
      // What the reviewer was to be told of its last attempt is not for the architect.
      return { completion: fact.completion, ...(state.completion?.review === 'due' && { feedback: null }) };
    case 'completion-refused':
      return { refusedCompletion: fact.refused, lastRefusal: fact.refused };
    case 'grounds':
      return { grounds: fact.grounds };
    case 'tasks-marked':
      return { taskMarks: withMarks(state, fact.marks) };
    case 'review':
      return { review: fact.review };
    case 'services':
      return { services: fact.services };
    case 'ignored-files':
      return { ignoredFiles: fact.paths };
    case 'completed':
      return {
        completedAt: fact.at,
        refusedCompletion: null,
        lastRefusal: null,
        outcome: outcomeOf(state, fact.recheck),
      };
    case 'committed':
      // An earlier release recorded no base, but its first tip is where the branch was cut.
      return {
        lastCommit: fact.commit,
        ...(!state.base &&
          state.seqToExecutor === 0 && { base: { branch: null, commit: fact.commit, isInferred: true } }),
      };
    case 'worktree-wanted':
      return { wantsWorktree: fact.wanted, wantedBase: fact.base ?? null };
    case 'base':
    case 'large-files':
    case 'whole-change':
    case 'commit-subject':
    case 'trial':
    case 'landing':
    case 'sent-back':
    case 'mending-begun':
    case 'pushed':
    case 'pull-request':
    case 'set-aside':
    case 'discarded':
    case 'collected':
      return endingChanges(state, fact);
    case 'worktree':
      return { worktree: fact.worktree };
    case 'ticket':
      return { ticket: fact.ticket };
    case 'to-commit':
      return { toCommit: fact.commit };
    case 'rewind':
      return {
        rewinds: fact.number,
        rewinding: { label: fact.label, target: fact.target, undo: fact.undo, taskMarks: fact.taskMarks },
      };
    case 'rewound':
      return {
        rewinding: null,
        ...(fact.done && {
          tree: state.rewinding?.target,
          taskMarks: state.rewinding?.taskMarks ?? {},
          results: [],
          fullResults: [],
          lastRefusal: null,
          change: null,
          stalls: 0,
          outcome: state.outcome && 'rewound',
          ...afterChangeOfWork(state),
        }),
      };
    case 'job':
      return {
        jobs: state.jobs.toSpliced(fact.job.number - 1, 1, fact.job),
        jobOutputs: addPaths(state.jobOutputs, fact.wrote ?? []),
      };
    case 'awaiting':
      return { awaitedJobs: fact.jobs };
    case 'scheduled':
      return { scheduled: { ...state.scheduled, [fact.key]: fact.instant } };
    default:
      throw new LoopdError(`The journal holds a "${(fact as Fact).type}" from a newer loopd. Upgrade loopd.`);
  }
}

export function newStep(seq: number, dispatch: string, headline: string): Step {
  return {
    seq,
    headline,
    dispatch,
    briefVersion: 1,
    held: false,
    attempts: 0,
    before: null,
    after: null,
    reply: null,
    denied: [],
    allDenied: false,
    previous: [],
    checked: false,
    audited: false,
  };
}

function afterChangeOfWork({ review }: PairingState): Partial<PairingState> {
  return { grounds: null, review: review && { ...review, isOutdated: true } };
}

function outcomeOf({ results }: PairingState, recheck = false): Outcome {
  return results.length ? 'checked' : recheck ? 'judged-earlier' : 'judged';
}

/** A reply that loopd gave in the executor's place says nothing of that agent's provider. */
function afterMessage(state: PairingState, skipped = false): Partial<PairingState> {
  const wait = state.waits[state.lastAgent.key];
  const isLimited = skipped && wait && makesWay(wait);
  return { feedback: null, handoff: null, waits: isLimited ? state.waits : withWait(state) };
}

function withWait({ waits, lastAgent }: PairingState, wait?: Wait | null, key = lastAgent.key): PairingState['waits'] {
  const { [key]: _ended, ...others } = waits;
  return wait && (wait.until || makesWay(wait)) ? { ...others, [key]: wait } : others;
}

function inRow({ ledger }: PairingState, seq: number, change: Partial<LedgerRow>): LedgerRow[] {
  return ledger.map((row) => (row.seq === seq ? { ...row, ...change } : row));
}

function addPaths(known: string[], added: readonly string[]): string[] {
  return added.length ? [...new Set([...known, ...added])].slice(-MAX_OUTPUTS) : known;
}

function without(paths: string[], others: readonly string[]): string[] {
  return others.length ? paths.filter((path) => !others.includes(path)) : paths;
}
