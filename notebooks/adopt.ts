import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { LoopdError } from '../protocol/errors.ts';
import { stepName } from '../protocol/message/architect.ts';
import { ownLines } from '../protocol/message/blocks.ts';
import { DECISION, isVerdict, splitLines, tagOf } from '../protocol/message/labels.ts';
import { LEDGER_ROWS, newStep } from '../protocol/pairing/apply.ts';
import { INITIAL_STATE } from '../protocol/pairing/state.ts';
import { checkStateFormat, OCCASIONAL_KEYS, type StateFile } from '../protocol/pairing/state-file.ts';
import { stateFile } from '../protocol/pairing/view.ts';
import { describeTasks, type TaskCount } from '../protocol/plan/progress.ts';
import type { Adopted, Fact } from '../protocol/stored/pairing-facts.ts';
import { PAUSE_REASONS, STOP_REASONS } from '../protocol/stored/pairing-records.ts';
import type { PairRole } from '../protocol/turn.ts';
import { readControl } from './control.ts';
import { messageName } from './derived.ts';
import { listFolder, readIfPresent } from './files.ts';
import { readUserText } from './user-text.ts';

const MAX_BYTES = 16 * 1024 * 1024;

/** The facts that take over a notebook without a journal: one run by hand, or one whose journal was lost. */
export function readAdoption(dir: string): Fact[] {
  const found = readState(dir);
  const count = (key: keyof StateFile, fallback = 0) => {
    const value = Number(found[key] ?? fallback);
    if (Number.isSafeInteger(value) && value >= -1) return value;
    throw new LoopdError(`${join(dir, 'state.json')}: ${key} must be a whole number. Mend it, then start again.`);
  };
  const [dispatches, replies] = [messages(dir, 'executor'), messages(dir, 'architect')];
  const highest = (texts: Map<number, string>, floor: number) =>
    [...texts.keys()].reduce((a, b) => Math.max(a, b), floor);
  const seqToArchitect = highest(replies, Math.max(0, count('seq_to_architect')));
  const seqToExecutor = highest(dispatches, Math.max(seqToArchitect, count('seq_to_executor')));
  const status = (['active', 'paused', 'stopped'] as const).find((word) => word === String(found.status).toLowerCase());
  const isOwnTasks = !found.tasks || describeTasks(found.tasks as TaskCount) !== '';
  const known = [...Object.keys(stateFile(INITIAL_STATE)), ...OCCASIONAL_KEYS].filter(
    (key) => key !== 'tasks' || isOwnTasks,
  );
  const extra = Object.fromEntries(Object.entries(found).filter(([key]) => !known.includes(key)));
  if (seqToExecutor === 0 && !status && Object.keys(extra).length === 0) return [];

  const dispatch = dispatches.get(seqToExecutor) ?? '';
  const own = ownLines(splitLines(dispatch));
  const isOrder = dispatch !== '' && (own.some((line) => DECISION.test(line)) || !own.some(isVerdict));
  const turn = isOrder && seqToExecutor > seqToArchitect ? 'executor' : 'architect';
  const lastReply = replies.get(seqToArchitect) ?? '';
  const reply = turn === 'architect' && lastReply ? { text: lastReply, status: null } : null;
  const { usage, worktree } = found;
  const state: Adopted = {
    status: status ?? (seqToExecutor > 0 ? 'stopped' : 'awaiting_brief'),
    reason:
      [...PAUSE_REASONS, ...STOP_REASONS].find((reason) => reason === found.reason) ??
      (status === 'paused' ? 'user' : null),
    turn,
    seqToExecutor,
    seqToArchitect,
    processedFromExecutor: count('last_seq_processed_from_executor', -1),
    processedFromArchitect: count('last_seq_processed_from_architect', -1),
    misses: { architect: count('consecutive_misses_architect'), executor: count('consecutive_misses_executor') },
    ticks: count('tick_count'),
    controlStamp: obeyedControl(dir, status),
    dispatches: Number(usage?.dispatches) || 0,
    attempts: listFolder(join(dir, 'turns')).reduce((most, name) => Math.max(most, Number.parseInt(name, 10) || 0), 0),
    spend: {
      turns: Number(usage?.turns) || 0,
      runMs: Number(usage?.run_time_ms) || 0,
      tokens: Number(usage?.tokens) || 0,
      costUsd: Number(usage?.cost_usd) || 0,
    },
    step: seqToExecutor ? { ...newStep(seqToExecutor, dispatch, headline(dispatch)), reply, audited: !!reply } : null,
    lastReply,
    ledger: [...dispatches]
      .sort(([a], [b]) => a - b)
      .slice(-LEDGER_ROWS)
      .map(([seq, text]) => ({ seq, headline: headline(text), result: '', ack: null })),
    worktree: worktree?.workdir ? { ...worktree, gitDir: worktree.git_dir, ready: true } : null,
  };
  const snapshots = (to: PairRole, texts: Map<number, string>) =>
    [...texts].map(([seq, text]): Fact => ({ type: 'adopted-snapshot', to, seq, text }));
  return [{ type: 'adopted', state, extra }, ...snapshots('executor', dispatches), ...snapshots('architect', replies)];
}

function readState(dir: string): Partial<StateFile> {
  const path = join(dir, 'state.json');
  const text = readUserText(path, MAX_BYTES)?.text.trim();
  let state: Partial<StateFile>;
  try {
    state = { ...JSON.parse(text || '{}') };
  } catch {
    throw new LoopdError(`${path} is not valid JSON, and there is no journal to rebuild it from. Mend or delete it.`);
  }
  checkStateFormat(path, state);
  return state;
}

/** The snapshots by number, and the latest message if it has none yet. */
function messages(dir: string, to: PairRole): Map<number, string> {
  const texts = new Map<number, string>();
  const read = (name: string) => {
    const exact = readIfPresent(join(dir, name)) ?? '';
    return exact.includes('\ufffd') ? (readUserText(join(dir, name), MAX_BYTES)?.text ?? '') : exact;
  };
  for (const name of listFolder(dir)) {
    const seq = Number(/^to-\w+-(\d+)\.md$/.exec(name)?.[1]);
    if (name === messageName(to, seq)) texts.set(seq, read(name));
  }
  const latest = read(messageName(to));
  const tag = tagOf(latest.trimStart());
  if (tag && !texts.has(tag)) texts.set(tag, latest);
  return texts;
}

function headline(dispatch: string): string {
  const own = ownLines(splitLines(dispatch));
  return stepName(
    own.slice(
      Math.max(
        0,
        own.findIndex((line) => DECISION.test(line)),
      ),
    ),
  );
}

/** The word that led to a pause or a stop has been obeyed; only a RUN saved well after it is a new request. */
function obeyedControl(dir: string, status: string | undefined): string | null {
  const control = readControl(dir);
  const path = join(dir, 'state.json');
  if (!control || !existsSync(path) || (status !== 'paused' && status !== 'stopped')) return null;
  const isNew = control.word === 'STOP' ? status === 'paused' : control.mtimeMs > statSync(path).mtimeMs + 1000;
  return isNew ? null : control.stamp;
}
