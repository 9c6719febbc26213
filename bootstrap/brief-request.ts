import { join } from 'node:path';
import type { ConfigChoice } from '../daemon/settings.ts';
import { chosenConfigFile, readConfigFiles } from '../notebooks/config.ts';
import { readState } from '../notebooks/history.ts';
import type { Place } from '../notebooks/paths.ts';
import { fillBrief, isUnwritten, sameGoal } from '../protocol/brief/edit.ts';
import { type Brief, MAX_BRIEF_BYTES, parseBrief } from '../protocol/brief/parse.ts';
import { findPlanBlocks } from '../protocol/brief/plan-block.ts';
import { mergeSettings } from '../protocol/config/resolve.ts';
import { LoopdError } from '../protocol/errors.ts';
import type { AcceptedConfig } from '../protocol/pairing/state.ts';
import { currentBrief } from './init.ts';
import { type GivenPlan, readPlanFile } from './plans.ts';

export interface BriefFlags extends ConfigChoice {
  goal?: string;
  plan?: string;
  issue?: string;
  check?: string[];
  finalCheck?: string[];
}

/** What the flags ask for, with the plan already read. */
export interface BriefRequest extends ConfigChoice {
  goal?: string;
  plan?: GivenPlan & { flag: '--plan' | '--issue' };
  checks: string[];
  finalChecks: string[];
  /** A short text to derive a pairing's name from. */
  title?: string;
}

/** Reads the file, stdin or the issue, once. Writes nothing. */
export async function readBriefRequest(project: string, flags: BriefFlags): Promise<BriefRequest> {
  const { goal } = flags;
  if (goal?.trim() === '') throw new LoopdError('--goal is empty. Say what the pairing should achieve.');
  const checks = commandsOf('--check', flags.check);
  const finalChecks = commandsOf('--final-check', flags.finalCheck);
  const plan = await planOf(project, flags);
  return { goal, plan, checks, finalChecks, title: goal ?? plan?.title, config: flags.config };
}

function commandsOf(flag: string, given: readonly string[] = []): string[] {
  const commands = given.map((command) => command.trim());
  if (commands.includes('')) throw new LoopdError(`${flag} is empty. Give a shell command.`);
  return commands;
}

async function planOf(project: string, { plan, issue }: BriefFlags): Promise<BriefRequest['plan']> {
  if (plan !== undefined && issue !== undefined) {
    throw new LoopdError('--plan and --issue each give the plan, and a pairing has one. Leave one of them out.');
  }
  if (plan !== undefined) return { ...(await readPlanFile(plan)), flag: '--plan' };
  if (issue === undefined) return undefined;
  return { ...(await (await import('./issues.ts')).readIssue(project, issue)), flag: '--issue' };
}

/** The brief to write, or nothing if the written one already says the same. Writes nothing. */
export async function briefFor(place: Place, request: BriefRequest): Promise<string | undefined> {
  const { plan, checks, finalChecks } = request;
  const current = currentBrief(place);
  const goal = request.goal ?? plan?.goal;
  const hasChecks = checks.length + finalChecks.length > 0;
  if (goal === undefined && !hasChecks) return undefined;
  const path = join(place.dir, 'brief.md');
  const flag = differingFlag(current, request);
  if (flag) {
    const way = 'Edit that file and start without the flag, or use another pairing name.';
    throw new LoopdError(`${flag} differs from what ${path} already says. ${way}`);
  }
  if (!isUnwritten(current)) return undefined;
  if (goal === undefined) {
    const given = checks.length ? '--check' : '--final-check';
    throw new LoopdError(`${given} needs --goal too, or --plan or --issue, as ${path} is not written yet.`);
  }
  const commands = hasChecks ? checks : await defaultChecksOf(place, request, readState(place.dir).settings);
  const text = fillBrief(current, goal, commands, { finalChecks, plan });
  if (Buffer.byteLength(text) <= MAX_BRIEF_BYTES) return text;
  throw new LoopdError(`${path} would be over its limit of ${MAX_BRIEF_BYTES / 1024} KiB. Shorten what you give it.`);
}

/** As the config files have them now. */
export async function defaultChecksOf(
  { project, dir }: Place,
  { config }: ConfigChoice,
  earlier: AcceptedConfig | null,
): Promise<string[]> {
  const { layers } = await readConfigFiles(project, dir, chosenConfigFile(config, earlier?.file));
  return [...new Set(mergeSettings(layers).checks?.default)];
}

/** A goal that came from the plan's title is not compared, so the user may reword it. */
function differingFlag(current: string, request: BriefRequest): string | undefined {
  const { goal, plan } = request;
  const plans = findPlanBlocks(current.split('\n'));
  const hasPlan = plans.some(({ text }) => text.trim() === plan?.text.trim());
  if (isUnwritten(current)) return plans.length > 0 && !hasPlan ? plan?.flag : undefined;
  const { brief } = parseBrief(current);
  if (goal !== undefined && !sameGoal(brief.goal, goal)) return '--goal';
  return plan && !hasPlan ? plan.flag : differingCheckFlag(brief, request);
}

function differingCheckFlag(brief: Brief, { checks, finalChecks }: BriefRequest): string | undefined {
  const given = new Set([...checks, ...finalChecks]);
  const isWrittenAsFinal = (wanted: string) => brief.checks.some(({ command, final }) => command === wanted && final);
  if (!finalChecks.every((command) => checks.includes(command) || isWrittenAsFinal(command))) return '--final-check';
  const isSame = given.size === brief.checks.length && brief.checks.every(({ command }) => given.has(command));
  if (isSame || given.size === 0) return undefined;
  return checks.length ? '--check' : '--final-check';
}
