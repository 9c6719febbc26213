import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { rightsHere } from '../../agents/confinement.ts';
import { agentEnvironment } from '../../agents/environment.ts';
import { cliOf, printsOnlyItsAnswer } from '../../agents/registry.ts';
import { runTurn } from '../../agents/turn.ts';
import { startOwner } from '../../processes/owner.ts';
import { dollars } from '../../protocol/budget.ts';
import type { Config, RoleConfig } from '../../protocol/config/schema.ts';
import { formatDuration } from '../../protocol/duration.ts';
import { settingsOf } from '../../protocol/policy/lineup.ts';
import { oneLine } from '../../protocol/text.ts';
import type { Failure, Role, TurnOutcome } from '../../protocol/turn.ts';
import { type Finding, ok, problem, warning } from './finding.ts';
import { makeProbeCopy } from './probe-copy.ts';

const WORD = 'loopd-ready';
const PROMPT = `This is a test of the connection, not a task. Use no tool and change nothing. Answer with only: ${WORD}\n`;
const LONGEST_MS = 120_000;

/** One tiny turn, started the way that a real one is. It records nothing in any notebook. */
export async function probeAgent(
  role: Role,
  config: Config,
  { project, signal }: { project: string; signal: AbortSignal },
): Promise<Finding> {
  const folder = mkdtempSync(join(tmpdir(), 'loopd-probe-'));
  const owner = startOwner(randomUUID());
  const own = settingsOf(config, role);
  const cwd = role === 'reviewer' ? join(folder, 'copy') : project;
  try {
    if (role === 'reviewer') await makeProbeCopy(own, project, cwd);
    const outcome = await runTurn(owner, {
      role,
      rights: rightsHere(role, own, project).rights,
      config: own,
      limits: { ...config.limits, turn_time: Math.min(config.limits.turn_time, LONGEST_MS) },
      prompt: PROMPT,
      cwd,
      protectedDirs: [project],
      env: {
        LOOPD_ROLE: role,
        LOOPD_SEQ: '0',
        LOOPD_PAIRING: 'doctor',
        LOOPD_NOTEBOOK: folder,
        LOOPD_PROJECT: cwd,
      },
      outputPath: join(folder, 'output.log'),
      resume: null,
      budgetUsd: config.limits.cost_usd,
      signal,
      onEvent() {},
    });
    return judge(role, own, outcome);
  } finally {
    await owner.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

function judge(role: Role, own: RoleConfig, outcome: TurnOutcome): Finding {
  const name = `${role} probe`;
  if (outcome.kind === 'cancelled') return warning(name, 'it was interrupted', 'Run it again');
  if (outcome.kind === 'failed') return problem(name, outcome.failure.message, fixFor(role, own, outcome.failure));
  const { text, ms, usage } = outcome;
  const contract = 'It must read the prompt from stdin and print its answer on stdout';
  const fix = printsOnlyItsAnswer(own.agent) ? contract : `Check ${role}.model and ${role}.args`;
  if (!text.trim()) return problem(name, 'its answer was empty', fix);
  if (!text.toLowerCase().includes(WORD))
    return warning(name, `it answered "${oneLine(text, 80)}", not "${WORD}"`, fix);
  const spend = [usage.tokens && `${usage.tokens} tokens`, usage.costUsd && dollars(usage.costUsd)].filter(Boolean);
  return ok(name, [`answered in ${formatDuration(ms)}`, ...spend].join(', '));
}

function fixFor(role: Role, { agent, env }: RoleConfig, { kind }: Failure): string {
  if (kind === 'auth') return cliOf(agent)?.loginAdvice(agentEnvironment(process.env, env)) ?? 'Log in to the agent';
  if (kind === 'model') return `Correct ${role}.model`;
  if (kind === 'quota') return `Add credit, or set ${role}.agent to another`;
  if (kind === 'usage_limit' || kind === 'overload') return 'Try again later; a pairing would wait and retry by itself';
  return `Run the agent by hand to see why, and check ${role} in the config`;
}
