import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { explain, needOf, nextCommands, stateLabel, stateWord } from '../../client/standing.ts';
import { type PairingStatus, readStatus } from '../../client/status.ts';
import type { ConfigChoice } from '../../daemon/settings.ts';
import { readControl } from '../../notebooks/control.ts';
import { explainDiskFault } from '../../notebooks/files.ts';
import { readState } from '../../notebooks/history.ts';
import { commandFor, type Place } from '../../notebooks/paths.ts';
import { withDefaultChecks } from '../../protocol/brief/default-checks.ts';
import { parseBrief } from '../../protocol/brief/parse.ts';
import { errorMessage } from '../../protocol/errors.ts';
import { defaultChecksFor } from '../../protocol/pairing/brief-gate.ts';
import type { PairingState } from '../../protocol/pairing/state.ts';
import { isComplete } from '../../protocol/pairing/state-file.ts';
import { oneLine, plural } from '../../protocol/text.ts';
import { defaultChecksOf } from '../brief-request.ts';
import { currentBrief } from '../init.ts';
import { type Finding, fromMessage, ok, problem, warning } from './finding.ts';

/** A notebook's journal, daemon, control file and brief. `state` is missing if the journal cannot be read. */
export async function examineNotebook(
  place: Place,
  choice: ConfigChoice,
): Promise<{ findings: Finding[]; state?: PairingState }> {
  const findings: Finding[] = [];
  let state: PairingState | undefined;
  try {
    state = readState(place.dir);
    findings.push(daemon(place, await readStatus(place)), ...control(place), ...worktree(state));
  } catch (error) {
    findings.push(failure('notebook', error, `Put back a good copy of ${place.dir}`));
  }
  try {
    // A config that cannot be read has a finding of its own.
    const defaults = await defaultChecksOf(place, choice, state?.settings ?? null).catch(() => []);
    findings.push(brief(place, state ? defaultChecksFor(state, defaults) : defaults));
  } catch (error) {
    findings.push(failure('brief', error, `Mend ${join(place.dir, 'brief.md')}`));
  }
  return { findings, state };
}

export function failure(name: string, error: unknown, otherwise: string): Finding {
  return fromMessage(name, errorMessage(explainDiskFault(error)), otherwise);
}

function daemon(place: Place, found: PairingStatus): Finding {
  const word = stateWord(found);
  const [next = commandFor(place, 'start')] = nextCommands(place, found);
  const why = oneLine(explain(found), 400);
  if (found.unfinished && !found.running) return warning('notebook', needOf(found), next);
  if (word === 'reopened') return warning('notebook', `reopened: ${why}`, next);
  if (word === 'dead') return warning('notebook', 'it is active, but its daemon is gone', next);
  if (word === 'blocked') return warning('notebook', `blocked: ${why}`, `Mend that, then: ${next}`);
  if (word === 'changed') return warning('notebook', why, `Mend that, then: ${next}`);
  if (word === 'rewound' || word === 'ready' || word === 'pausing') return warning('notebook', `${word}: ${why}`, next);
  if (found.status === 'paused') return warning('notebook', `paused: ${why}`, next);
  if (found.status === 'stopped' && (found.hold || (word === 'complete' && found.waiting_notes))) {
    return warning('notebook', `${word}; it waits for you: ${oneLine(needOf(found), 400)}`, next);
  }
  const idle =
    word === 'complete' || word === 'landed' || found.status === 'queued'
      ? stateLabel(found)
      : found.status === 'stopped'
        ? 'stopped'
        : 'not started';
  const where = found.running ? `its daemon runs (pid ${found.pid})` : idle;
  return ok('notebook', `sound, ${plural(found.seq_to_executor, 'step')}, ${where}`);
}

function control({ dir }: Place): Finding[] {
  const unknown = readControl(dir)?.unknown;
  if (!unknown) return [];
  const text = `"${oneLine(unknown, 60)}" is no control word, so it pauses the pairing`;
  return [warning('control', text, `Write RUN, PAUSE or STOP in ${join(dir, 'control.txt')}`)];
}

function worktree({ worktree, outcome }: PairingState): Finding[] {
  if (!worktree || isComplete({ outcome })) return [];
  if (existsSync(worktree.workdir)) return [ok('worktree', `${worktree.workdir}, on ${worktree.branch}`)];
  return [warning('worktree', `${worktree.workdir} is gone`, `The next start checks out ${worktree.branch} again`)];
}

function brief(place: Place, defaults: string[] | undefined): Finding {
  const path = join(place.dir, 'brief.md');
  const { brief, problems } = parseBrief(currentBrief(place));
  if (problems.length) {
    const fix = `Finish ${path}, or have it drafted: ${commandFor(place, 'draft', 'NOTES-FILE')}`;
    return problem('brief', ['it is unfinished:', ...problems.slice(0, 10)].join('\n'), fix);
  }
  const { criteria, checks, tasks, defaultChecks } = withDefaultChecks(brief, defaults);
  const counts = [
    plural(criteria.length, 'criterion', 'criteria'),
    plural(checks.length, 'check') + (defaultChecks ? ' from checks.default' : ''),
    ...(tasks ? [plural(tasks.length, 'task')] : []),
  ];
  if (checks.length) return ok('brief', counts.join(', '));
  const fix = `In ${path}, end a success criterion with check: \`COMMAND\``;
  return warning('brief', 'it has no check, so only the agents would judge whether the work is done', fix);
}
