import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { firstAgentOnPath } from '../../agents/catalog.ts';
import { lopsidedFallback, serviceCaveats } from '../../agents/caveats.ts';
import { agentExaminer } from '../../bootstrap/doctor/agents.ts';
import { channelExaminer } from '../../bootstrap/doctor/channels.ts';
import { examineDisk } from '../../bootstrap/doctor/disk.ts';
import { type Finding, fromMessage, ok, warning } from '../../bootstrap/doctor/finding.ts';
import { examineMachine } from '../../bootstrap/doctor/machine.ts';
import { examineNotebook, failure } from '../../bootstrap/doctor/notebook.ts';
import { listJobs } from '../../client/jobs.ts';
import { jobRow } from '../../client/overview.ts';
import { type ConfigChoice, loadSettings, readProjectSettings } from '../../daemon/settings.ts';
import { userConfigPath } from '../../notebooks/config.ts';
import { listPairings, type Place } from '../../notebooks/paths.ts';
import { resolveConfig } from '../../protocol/config/resolve.ts';
import type { Config } from '../../protocol/config/schema.ts';
import { EXIT, errorMessage } from '../../protocol/errors.ts';
import { isComplete } from '../../protocol/pairing/state-file.ts';
import { plural, printable } from '../../protocol/text.ts';
import type { Role } from '../../protocol/turn.ts';
import { namedPairing, namedProject } from '../places.ts';
import { withSignals } from '../signals.ts';
import { deliverWhole } from '../terminal/output.ts';
import { print, style } from '../terminal/style.ts';

interface Examine extends ConfigChoice {
  agent: ReturnType<typeof agentExaminer>;
  channels: ReturnType<typeof channelExaminer>['examine'];
  isTest: boolean;
}

const ROLES: Role[] = ['architect', 'executor', 'researcher', 'reviewer'];

export async function doctor(
  path: string | undefined,
  pairing: string | undefined,
  {
    probe = false,
    notify = false,
    json,
    notebook,
    config,
  }: ConfigChoice & { probe?: boolean; notify?: boolean; json?: boolean; notebook?: string },
): Promise<void> {
  const project = namedProject(path);
  const only = namedPairing(project, pairing, notebook);
  const places = only ? [only] : listPairings(project);
  await withSignals(async (signal) => {
    const channels = channelExaminer({ project, test: notify, signal });
    const examine = {
      agent: agentExaminer({ project, probe, signal }),
      channels: channels.examine,
      isTest: notify,
      config,
    };
    const sections = new Map<string, () => Finding[] | Promise<Finding[]>>();
    sections.set('machine', () => examineMachine(project));
    if (!only) sections.set('project', () => examineProject(project, places.length === 0, examine));
    for (const place of places) sections.set(`pairing ${place.pairing}`, () => examinePairing(place, examine));
    sections.set('notifications', channels.ifNone);
    if (!only) sections.set('research', () => examineJobs(project));
    if (!only) sections.set('disk', () => examineDisk(project));

    const all: (Finding & { section: string })[] = [];
    for (const [section, look] of sections) {
      const findings = await look();
      if (signal.aborted) return undefined;
      all.push(...findings.map((finding) => ({ section, ...finding })));
      if (!json && findings.length) print(`${style.bold(section)}\n${findings.map(render).join('\n')}\n`);
    }
    const count = (level: Finding['level']) => all.filter((finding) => finding.level === level).length;
    const [problems, warnings] = [count('problem'), count('warning')];
    const verdict = `${problems ? plural(problems, 'problem') : 'No problems'}, ${plural(warnings, 'warning')}.`;
    print(json ? JSON.stringify({ ok: problems === 0, findings: all }, null, 2) : verdict);
    if (!(await deliverWhole(signal))) return undefined;
    return problems ? EXIT.needsPerson : EXIT.complete;
  });
}

/** Once there are pairings, an agent that nobody chose is neither a problem nor worth a paid probe. */
async function examineProject(project: string, isNew: boolean, examine: Examine): Promise<Finding[]> {
  const file = join(project, 'loopd.yaml');
  try {
    const settings = await readProjectSettings(project, examine);
    const config = resolveConfig(settings, firstAgentOnPath(process.env), isNew ? ['architect', 'executor'] : []);
    const roles = ROLES.filter((role) => isNew || role === 'reviewer' || settings[role]?.agent);
    const own = existsSync(userConfigPath()) ? [ok('config', `${userConfigPath()} is valid`)] : [];
    const without = `there is no loopd.yaml, so ${own.length ? 'your own config and ' : ''}the defaults hold`;
    return [
      ...own,
      ok('config', existsSync(file) ? `${file} is valid` : without),
      ...(await examineRoles(roles, config, examine)),
      ...(await examine.channels(config)),
    ];
  } catch (error) {
    return [failure('config', error, 'Mend those lines')];
  }
}

async function examinePairing(place: Place, examine: Examine): Promise<Finding[]> {
  const { findings, state } = await examineNotebook(place, examine);
  // The agents of a finished pairing may be long gone.
  const isFinished = state && isComplete(state);
  if (isFinished && !examine.isTest) return findings;
  try {
    const [earlier, choice] = [state?.settings ?? null, { config: examine.config }];
    const { config, flags, filesSaid } = await loadSettings(place, choice, earlier, []);
    findings.push(...(await examine.channels(config)));
    if (isFinished) return findings;
    const unset = (['architect', 'executor'] as const).filter((role) => !flags[role] && !filesSaid[role]);
    // With no CLI on PATH, this refuses in the words that `start` would use.
    if (!firstAgentOnPath(process.env)) await loadSettings(place, choice, earlier, unset);
    return [...findings, ok('config', 'valid'), ...(await examineRoles(ROLES, config, examine))];
  } catch (error) {
    return [...findings, failure('config', error, 'Mend those lines')];
  }
}

async function examineRoles(roles: Role[], config: Config, examine: Examine): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const role of roles.filter((each) => config[each])) findings.push(...(await examine.agent(role, config)));
  for (const { text, fix } of serviceCaveats(config)) findings.push(warning('services', text, fix));
  const { text = '', fix } = lopsidedFallback(config) ?? {};
  return fix ? [...findings, warning('fallback', text, fix)] : findings;
}

function examineJobs(project: string): Finding[] {
  try {
    const jobs = listJobs(project);
    const ailing = jobs.flatMap((job): Finding[] => {
      const { waiting, next } = jobRow(project, job);
      if (job.status === 'damaged') return [fromMessage('job', job.detail, `Remove .loopd/jobs.d/${job.id}`)];
      return next ? [warning('job', `${job.id} is ${job.status} (${waiting})`, next)] : [];
    });
    return jobs.length && !ailing.length ? [ok('jobs', `${plural(jobs.length, 'job')}, all sound`)] : ailing;
  } catch (error) {
    return [fromMessage('jobs', errorMessage(error), 'Give your user access to .loopd/jobs.d')];
  }
}

const MARKS = { ok: ['ok  ', style.green], warning: ['warn', style.yellow], problem: ['FAIL', style.red] } as const;
const NAME_WIDTH = 'researcher probe'.length;

function render({ level, name, text, fix }: Finding): string {
  const [mark, colour] = MARKS[level];
  const lines = printable(fix ? `${text.trim()}\nfix: ${fix}` : text).split('\n');
  return `  ${colour(mark)}  ${name.padEnd(NAME_WIDTH)}  ${lines.join(`\n${' '.repeat(NAME_WIDTH + 10)}`)}`;
}
