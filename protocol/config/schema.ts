import { z } from 'zod';
import { AGENT_NAMES, type AgentName, EFFORTS, type Role } from '../turn.ts';
import { ntfySchema, webhookSchema } from './channels.ts';
import { researchSchema } from './research.ts';
import { commandLine, count, duration, size, word } from './values.ts';

const agentSchema = z.strictObject({
  agent: z.enum(AGENT_NAMES).optional().describe('The CLI that plays this role. Default: the first one on PATH.'),
  sandbox: z.boolean().optional().describe("Runs the executor in its CLI's own sandbox."),
  network: z.boolean().optional().describe('Lets a sandboxed executor reach the network.'),
  model: word.optional().describe("The model's name, as the CLI knows it."),
  effort: z.enum(EFFORTS).optional().describe("How hard the model thinks. Default: the CLI's own."),
  command: commandLine.optional().describe('The program for `command` and `acp`; else a path or wrapper for the CLI.'),
  args: z.array(word).optional().describe('More arguments for the CLI.'),
  env: z.record(z.string(), word).optional().describe('More environment variables for the agent.'),
  context: z.enum(['resume', 'fresh']).optional().describe("Whether a turn resumes the role's conversation."),
});

// A fallback has no defaults, since it takes from its role what it leaves out.
const { sandbox, network, args, env } = agentSchema.shape;
const roleSchema = agentSchema.extend({
  sandbox: sandbox.default(false),
  network: network.default(false),
  args: args.default([]),
  env: env.default({}),
  fallback: z
    .array(agentSchema)
    .optional()
    .describe('Who takes the turn on a usage limit, an empty quota, a failed login or an outage, in this order.'),
});

const limitsSchema = z.strictObject({
  dispatches: count.default(100).describe('Steps in all.'),
  turns: count.optional().describe('Every wake, retries and child jobs included. Default: 5 x dispatches.'),
  run_time: duration.prefault('12h').describe('Time in turns and checks; waiting is free.'),
  cost_usd: z.number().positive().optional().describe('Dollars in all, research included.'),
  tokens: count.optional().describe('Tokens in all, research included.'),
  turn_time: duration.prefault('60m').describe('The longest turn.'),
  silence: duration.optional().describe('The longest time without output. Default: 20m; none for `command` agents.'),
  check_time: duration.prefault('15m').describe("The longest check, and the executor's longest shell command."),
  misses: count.default(6).describe('Failed turns in a row before the pairing pauses.'),
  outage: duration.prefault('12h').describe('How long a live daemon keeps trying a provider that is out of reach.'),
  max_wait: duration.optional().describe('Exits with 3 in place of a longer wait for an agent. For CI.'),
  stalled_dispatches: count.default(5).describe('Steps in a row that change nothing before the pairing pauses.'),
  reviews: count.optional().describe('Rejections by the reviewer before the user is asked. Default: 3.'),
  file_size: size.optional().describe('A larger untracked file is neither stored nor committed. Default: 10MB.'),
  context_tokens: count.default(120_000).describe('The size at which a resumed conversation starts afresh.'),
});

const serviceName = z.string().regex(/^[a-z][a-z0-9_]*$/, {
  error: 'expected a name of small letters, digits and _, such as web, since it becomes LOOPD_PORT_WEB',
});
const shellCommand = word.pipe(z.string().trim().min(1, { error: 'expected a shell command' }));
const serviceSchema = z.strictObject({
  run: shellCommand.describe('A shell command that starts it on the port in PORT, and stays in the foreground.'),
  ready: shellCommand.optional().describe('A shell command that passes once it is up. Default: the port is open.'),
});

export const configSchema = z.strictObject({
  architect: roleSchema.prefault({}).describe('Plans and audits; read-only.'),
  executor: roleSchema.prefault({}).describe('Does one step at a time.'),
  researcher: roleSchema.prefault({}).describe("Runs research jobs; read-only. Default: the architect's agent."),
  reviewer: roleSchema.optional().describe('Tries the finished work in a throw-away copy. Default: no review.'),
  limits: limitsSchema.prefault({}),
  backoff: z
    .array(duration)
    .min(1)
    .prefault(['30s', '1m', '2m', '5m', '10m', '30m'])
    .describe('Waits between failed turns; the last one repeats.'),
  final_audit: z.boolean().default(true).describe("The architect audits the executor's claim of completion."),
  // With no default, so that a config stored before this key existed does not count as changed.
  checks: z
    .strictObject({
      default: z.array(shellCommand).optional().describe('The checks of a brief that has none, as shell commands.'),
      env: z.record(z.string(), word).optional().describe('More environment variables for the checks, such as CI.'),
    })
    .optional(),
  services: z
    .record(serviceName, serviceSchema)
    .optional()
    .describe('Programs that run beside the work, such as a dev server, by name.'),
  worktree: z
    .strictObject({
      copy: z.array(z.string()).default([]).describe('Ignored files to bring along, such as .env.'),
      setup: z.string().optional().describe('A shell command that prepares the new tree, such as `npm ci`.'),
    })
    .prefault({}),
  research: researchSchema.prefault({}),
  approve: z
    .array(z.enum(['dispatch', 'completion']))
    .default([])
    .describe('What is held until the user resumes.'),
  assume_after: duration.optional().describe("An unanswered question then takes the architect's recommendation."),
  keep_awake: z.boolean().default(true).describe('Keeps the machine from idle sleep during work and timed waits.'),
  notify: commandLine.optional().describe('A program that gets each event as JSON on stdin.'),
  ntfy: ntfySchema.optional().describe('Sends each event to your phone, and can take your answers.'),
  webhook: webhookSchema.optional().describe("Posts each event to Slack's or Discord's incoming webhook."),
  schedule: z
    .strictObject({
      window: z.string().optional().describe('A cron expression; turns start only in matching minutes.'),
      timezone: z.string().optional().describe("An IANA zone such as Europe/Oslo. Default: the machine's."),
    })
    .prefault({}),
});

/** The config files merged, with durations in milliseconds, before agents are chosen. */
export type Settings = z.output<typeof configSchema>;

export type RoleConfig = Omit<Settings['architect'], 'agent' | 'context' | 'fallback'> & {
  agent: AgentName;
  context: 'resume' | 'fresh';
  fallback?: RoleConfig[];
};

export type Limits = Omit<Settings['limits'], 'turns'> & { turns: number };

/** What a run goes by: every role has its agent, and every default is filled in. */
export type Config = Omit<Settings, Role | 'limits'> &
  Record<Exclude<Role, 'reviewer'>, RoleConfig> & { reviewer?: RoleConfig; limits: Limits };

export type ServiceConfig = z.output<typeof serviceSchema>;
