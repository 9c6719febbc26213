// An agent for tests. It runs the function in its script file, and records each call beside it. Given the arguments
// of Claude Code or Codex, it answers in that CLI's events.
import * as child_process from 'node:child_process';
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';

const [script, ...args] = process.argv.slice(2);
const budgetUsd = args.includes('--max-budget-usd') ? Number(args[args.indexOf('--max-budget-usd') + 1]) : undefined;
const home = dirname(script);
const { LOOPD_ROLE: role, LOOPD_NOTEBOOK: notebook } = process.env;
const seq = Number(process.env.LOOPD_SEQ);
const prompt = fs.readFileSync(0, 'utf8');

const calls = join(home, 'calls.jsonl');
const earlier = fs.readFileSync(calls, 'utf8').split('\n').filter(Boolean).map(JSON.parse);
const own = earlier.filter((call) => call.role === role);
fs.appendFileSync(
  calls,
  `${JSON.stringify({ role, by: basename(script, '.mjs'), seq, prompt, args, budgetUsd, pid: process.pid, cwd: process.cwd() })}\n`,
);

const block = (...lines) =>
  `Reasoning ${seq}.\n\n\`\`\`\n[seq:${seq}]\n${lines.join('\n')}\n\`\`\`\n\nOutlook: after ${seq}.`;
const { default: play } = await import(pathToFileURL(script));
const answer = await play({
  role,
  seq,
  prompt,
  notebook,
  budgetUsd,
  /** Counts this role's calls from 1; `attempt` counts those for this seq. */
  call: own.length + 1,
  attempt: own.filter((call) => call.seq === seq).length + 1,
  fs,
  child_process,
  sh: (command) => child_process.execSync(command, { encoding: 'utf8' }),
  block,
  dispatch: (work = `do step ${seq}`, ...more) => block(...more, `DECISION 1: ${work}`, 'STOP-REVIEW: report'),
  complete: (...more) => block(...more, 'STATUS: COMPLETE'),
  /** Tells the test that it has got here, and waits until the test lets it go on. */
  async hold(name) {
    fs.writeFileSync(join(home, `reached-${name}`), String(process.pid));
    while (!fs.existsSync(join(home, `released-${name}`))) await sleep(10);
  },
});

// A script may return { text, costUsd }, { overBudget, costUsd }, { limitedUntil } or the provider's { status } in
// place of its text. `events` come before Claude Code's result.
const {
  text = '',
  costUsd = 0,
  overBudget,
  limitedUntil,
  status,
  events = [],
} = typeof answer === 'object' ? answer : { text: answer };
const emit = (...events) => process.stdout.write(events.map((event) => `${JSON.stringify(event)}\n`).join(''));
if (args.includes('stream-json')) {
  const session_id = args.includes('--resume') ? args[args.indexOf('--resume') + 1] : `claude-${process.pid}`;
  const failure = limitedUntil
    ? { is_error: true, api_error_status: 429, result: 'Usage limit reached' }
    : status && { is_error: true, api_error_status: status, result: `API Error ${status}` };
  emit(
    { type: 'system', subtype: 'init', session_id },
    {
      type: 'rate_limit_event',
      rate_limit_info: { status: limitedUntil ? 'rejected' : 'allowed', resetsAt: limitedUntil / 1000 },
    },
    ...events,
    {
      type: 'result',
      subtype: overBudget ? 'error_max_budget_usd' : 'success',
      session_id,
      result: text,
      total_cost_usd: costUsd,
      ...failure,
    },
  );
} else if (args.includes('exec')) {
  emit(
    { type: 'thread.started', thread_id: `codex-${process.pid}` },
    { type: 'item.completed', item: { type: 'agent_message', text } },
    { type: 'turn.completed', usage: {} },
  );
} else process.stdout.write(text);
