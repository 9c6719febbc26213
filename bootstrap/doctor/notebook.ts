import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readControl } from '../../notebooks/control.ts';
import { explainDiskFault } from '../../notebooks/files.ts';
import { readState } from '../../notebooks/history.ts';
import { commandFor, type Place } from '../../notebooks/paths.ts';
import { type PairingStatus, readStatus } from '../../notebooks/status.ts';
import { parseBrief } from '../../protocol/brief/parse.ts';
import { errorMessage } from '../../protocol/errors.ts';
import type { PairingState } from '../../protocol/pairing/state.ts';
import { isComplete } from '../../protocol/pairing/view.ts';
import { oneLine, plural } from '../../protocol/text.ts';
import { currentBrief } from '../init.ts';
import { type Finding, fromMessage, ok, problem, warning } from './finding.ts';

/** A notebook's journal, daemon, control file and brief. `state` is missing if the journal cannot be read. */
export async function examineNotebook(place: Place): Promise<{ findings: Finding[]; state?: PairingState }> {
  const findings: Finding[] = [];
  let state: PairingState | undefined;
  try {
    state = readState(place.dir);
    findings.push(daemon(place, await readStatus(place)), ...control(place), ...worktree(state));
  } catch (error) {
    findings.push(failure('notebook', error, `Put back a good copy of ${place.dir}`));
  }
  try {
    findings.push(brief(place));
  } catch (error) {
    findings.push(failure('brief', error, `Mend ${join(place.dir, 'brief.md')}`));
  }
  return { findings, state };
}

export function failure(name: string, error: unknown, otherwise: string): Finding {
  return fromMessage(name, errorMessage(explainDiskFault(error)), otherwise);
}

function daemon(place: Place, { status, reason, detail, running, pid, seq_to_executor }: PairingStatus): Finding {
  const start = commandFor(place, 'start');
  if (status === 'active' && !running) return warning('notebook', 'it is active, but its daemon is gone', start);
  if (reason === 'blocked') return warning('notebook', `blocked: ${oneLine(detail, 400)}`, `Mend that, then: ${start}`);
  if (reason === 'changed') return warning('notebook', oneLine(detail, 400), `Mend that, then: ${start}`);
  if (reason === 'complete' && !isComplete({ reason, detail })) return warning('notebook', `rewound: ${detail}`, start);
  if (status === 'paused') {
    const resume = commandFor(place, 'resume', reason === 'escalated' ? '"YOUR ANSWER"' : '');
    return warning('notebook', `paused: ${oneLine(detail, 400)}`, running ? resume : `${resume} && ${start}`);
  }
  const where = running
    ? `its daemon runs (pid ${pid})`
    : status === 'stopped'
      ? reason === 'complete'
        ? reason
        : status
      : 'not started';
  return ok('notebook', `sound, ${plural(seq_to_executor, 'step')}, ${where}`);
}

function control({ dir }: Place): Finding[] {
  const unknown = readControl(dir)?.unknown;
  if (!unknown) return [];
  const text = `"${oneLine(unknown, 60)}" is no control word, so it pauses the pairing`;
  return [warning('control', text, `Write RUN, PAUSE or STOP in ${join(dir, 'control.txt')}`)];
}

function worktree({ worktree, reason, detail }: PairingState): Finding[] {
  if (!worktree || isComplete({ reason, detail })) return [];
  if (existsSync(worktree.workdir)) return [ok('worktree', `${worktree.workdir}, on ${worktree.branch}`)];
  return [warning('worktree', `${worktree.workdir} is gone`, `The next start checks out ${worktree.branch} again`)];
}

function brief(place: Place): Finding {
  const path = join(place.dir, 'brief.md');
  const { brief, problems } = parseBrief(currentBrief(place));
  if (problems.length) {
    const fix = `Finish ${path}, or have it drafted: ${commandFor(place, 'draft', 'NOTES-FILE')}`;
    return problem('brief', ['it is unfinished:', ...problems.slice(0, 10)].join('\n'), fix);
  }
  const { criteria, checks } = brief;
  if (checks.length)
    return ok('brief', `${plural(criteria.length, 'criterion', 'criteria')}, ${plural(checks.length, 'check')}`);
  const fix = `In ${path}, end a success criterion with check: \`COMMAND\``;
  return warning('brief', 'it has no check, so only the agents would judge whether the work is done', fix);
}
