import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { ASKS, createBacklog, ROLE } from '../support/backlog.ts';
import { CLI } from '../support/pairing.ts';
import { cleanEnv, git, scratch, writeFiles } from '../support/scratch.ts';
import { useGitHub } from './support/gh.ts';
import { tool } from './support/tools.ts';

const PAGE = readFileSync(new URL('../../docs/ci.md', import.meta.url), 'utf8');
/** Each YAML block that the page gives a path, by that path. */
const WORKFLOWS = Object.fromEntries(
  [...PAGE.matchAll(/^`(\.github\/workflows\/[^`]+)`.*\n\n```yaml\n([^`]+)```/gm)].map(([, path, text]) => [
    path,
    text,
  ]),
);
const [ON_LABEL, MATRIX] = ['.github/workflows/loopd.yml', '.github/workflows/loopd-matrix.yml'];
const [TOKEN, KEY] = ['dummy-github-token', 'dummy-api-key'];

const exec = (program, args, options) =>
  execa(program, args, { extendEnv: false, reject: false, all: true, stdin: 'ignore', ...options });

function lint(files) {
  const cwd = scratch();
  git(cwd, 'init');
  writeFiles(cwd, files);
  return exec(tool('actionlint'), ['-shellcheck', tool('shellcheck')], { cwd, env: cleanEnv(scratch()) });
}

/** The part of GitHub's expressions that the page uses, which is JavaScript but for its lenient lookups. */
const evaluate = (expression, context) =>
  runInNewContext(
    expression.replace(/'[^']*'|\.(?=[a-z])/gi, (match) => (match === '.' ? '?.' : match)),
    { ...context, always: () => true, fromJSON: JSON.parse, format: (text, value) => text.replace('{0}', value) },
  );
const fill = (text, context) =>
  String(text).replace(/\$\{\{(.*?)\}\}/g, (_, expression) => evaluate(expression, context) ?? '');
const fillAll = (values, context) =>
  Object.fromEntries(Object.entries(values ?? {}).map(([key, value]) => [key, fill(value, context)]));
const isDue = ({ if: condition = 'true' }, isWell, context) =>
  (isWell || condition.includes('always()')) && evaluate(condition, context);

/** A repository on the stand-in GitHub, and as much of Actions as the page's workflows need. */
async function createRepository(files = {}) {
  const b = createBacklog({ files, cost: 0.5 });
  const check = 'env >>"$HOME/check-env"; ls ./*.txt';
  const config = { architect: { context: 'fresh' }, checks: { default: [check] }, worktree: { setup: 'true' } };
  writeFiles(b.project, { 'loopd.yaml': JSON.stringify(config) });
  b.git('add', '--force', 'loopd.yaml');
  b.git('commit', '-m', 'configure');
  const [bare, sha] = [join(b.root, 'shop.git'), b.git('rev-parse', 'main')];
  git(b.root, 'clone', '-q', '--bare', b.project, bare);
  const github = await useGitHub(b);
  github.roles = { ada: 'admin', mia: 'maintain', wim: 'write', tom: 'triage' };
  const { GH_TOKEN: _, ...machineEnv } = b.env;
  let runId = 100;

  async function runJob(workflow, job, outer) {
    const machine = mkdtempSync(join(b.root, 'runner-'));
    const [cwd, temp, bin] = ['shop', 'temp', 'bin'].map((name) => join(machine, name));
    for (const folder of [cwd, temp, bin]) mkdirSync(folder);
    writeFiles(machine, { 'event.json': JSON.stringify(outer.github.event), summary: '' });
    const context = { ...outer, env: fillAll(workflow.env, outer), runner: { temp }, steps: {} };
    const env = {
      ...machineEnv,
      ...context.env,
      PATH: `${bin}:${machineEnv.PATH}`,
      XDG_STATE_HOME: join(machine, 'state'),
      GIT_CONFIG_GLOBAL: join(machine, 'gitconfig'),
      CI: 'true',
      GITHUB_ACTIONS: 'true',
      GITHUB_EVENT_PATH: join(machine, 'event.json'),
      GITHUB_STEP_SUMMARY: join(machine, 'summary'),
      GITHUB_REPOSITORY: 'acme/shop',
      GITHUB_REF_NAME: 'main',
      GITHUB_RUN_ID: String(runId),
      GITHUB_SHA: sha,
      RUNNER_TEMP: temp,
    };
    const program = (name, command) => writeFileSync(join(bin, name), `#!/bin/sh\n${command} "$@"\n`, { mode: 0o755 });
    const artifact = (name) => join(b.root, 'artifacts', String(runId), name);
    const replaced = {
      'actions/checkout': (given) => {
        expect(given).toEqual({ 'persist-credentials': 'false' });
        git(cwd, 'clone', '-q', '--depth=1', `file://${bare}`, '.');
        git(cwd, 'remote', 'set-url', 'origin', 'http://github.localhost/acme/shop.git');
        git(cwd, 'remote', 'set-url', '--push', 'origin', bare);
      },
      'actions/setup-node': () => {},
      'actions/upload-artifact': ({ name, path }) => cpSync(path, artifact(name), { recursive: true }),
      'actions/download-artifact': ({ name, path }) => cpSync(artifact(name), path, { recursive: true }),
      Install: () => {
        program('loopd', `exec node '${CLI}'`);
        program('claude', `exec sh '${ROLE.command[1]}'`);
      },
    };
    const result = { failures: [], log: '', ran: [], cwd, env };
    for (const step of job.steps) {
      const name = step.uses?.split('@')[0] ?? step.name;
      let outcome = isDue(step, !result.failures.length, context) ? 'success' : 'skipped';
      if (outcome !== 'skipped') {
        result.ran.push(name);
        if (step.uses || name === 'Install') replaced[name](fillAll(step.with, context));
        else {
          writeFiles(machine, { 'step.sh': fill(step.run, context) });
          const options = { cwd, env: { ...env, ...fillAll(step.env, context) } };
          const { exitCode, all } = await exec('bash', ['-e', join(machine, 'step.sh')], options);
          result.log += `${all}\n`;
          if (exitCode !== 0) {
            outcome = 'failure';
            result.failures.push([name, exitCode]);
          }
        }
      }
      if (step.id) context.steps[step.id] = { outcome };
    }
    return { ...result, summary: readFileSync(env.GITHUB_STEP_SUMMARY, 'utf8') };
  }

  /** The results of the jobs that ran, by name. A matrix's has those of each call. */
  async function runWorkflow(path, context) {
    const workflow = parse(WORKFLOWS[path]);
    const results = {};
    for (const [name, job] of Object.entries(workflow.jobs)) {
      if (!isDue(job, !job.needs || results[job.needs]?.failures.length === 0, context)) continue;
      results[name] = await (job.strategy ? runMatrix(job, context) : runJob(workflow, job, context));
    }
    return results;
  }

  async function runMatrix(job, context) {
    const [[key, values]] = Object.entries(job.strategy.matrix);
    const calls = {};
    for (const value of evaluate(values.slice(3, -2), context)) {
      const own = { ...context, matrix: { [key]: value } };
      const given = { inputs: fillAll(job.with, own), secrets: fillAll(job.secrets, own) };
      calls[value] = await runWorkflow(join(job.uses), { ...context, ...given });
      const hasFailed = Object.values(calls[value]).some(({ failures }) => failures.length);
      if (hasFailed && job.strategy['fail-fast'] !== false) break;
    }
    return calls;
  }

  function trigger(path, event) {
    runId++;
    const secrets = { ANTHROPIC_API_KEY: KEY };
    return runWorkflow(path, { github: { event, token: TOKEN }, inputs: event.inputs ?? {}, secrets, vars: {} });
  }

  return {
    ...b,
    github,
    remote: (...args) => git(bare, ...args),
    branches: () => git(bare, 'for-each-ref', '--format=%(refname:short)').split('\n'),
    label: ({ by = 'mia', name = 'loopd', title = 'Round the totals', body = 'To whole cents.' } = {}) =>
      trigger(ON_LABEL, { sender: { login: by }, label: { name }, issue: { number: 7, title, body } }),
    dispatch: (tickets) => trigger(MATRIX, { sender: { login: 'wim' }, inputs: { tickets: JSON.stringify(tickets) } }),
  };
}

function expectSuccess({ work, publish }) {
  expect(work.failures, work.log).toEqual([]);
  expect(publish.failures, publish.log).toEqual([]);
}

test('actionlint and shellcheck pass both workflows, and no shell step holds an expression', async () => {
  expect(Object.keys(WORKFLOWS)).toEqual([ON_LABEL, MATRIX]);
  expect(await lint(WORKFLOWS)).toMatchObject({ exitCode: 0, all: '' });
  const { work, publish } = parse(WORKFLOWS[ON_LABEL]).jobs;
  expect([...work.steps, ...publish.steps].filter(({ run }) => run?.includes('${{'))).toEqual([]);
  expect(work.permissions).toEqual({ contents: 'read' });
});

test.each([
  ['an unquoted variable', ON_LABEL, '"$TITLE"', '$TITLE', 'SC2086'],
  ["the issue's title in a script", ON_LABEL, '$TITLE', `\${{ github.event.issue.title }}`, 'potentially untrusted'],
  ['a wrong input of the call', MATRIX, `ticket: \${{ matrix`, `plan: \${{ matrix`, 'input "plan" is not defined'],
  ...['persist-credentials', 'node-version', 'overwrite'].map((input) => [
    `a misspelt ${input}`,
    ON_LABEL,
    input,
    `${input}z`,
    `input "${input}z" is not defined`,
  ]),
])('the lint fails on %s', async (_, path, right, wrong, complaint) => {
  expect(await lint({ ...WORKFLOWS, [path]: WORKFLOWS[path].replace(right, () => wrong) })).toMatchObject({
    exitCode: 1,
    all: expect.stringContaining(complaint),
  });
});

test("a maintainer's label gives a pull request, and the agents' code never has the token", async () => {
  const r = await createRepository();
  const hook = '"$(git rev-parse --git-common-dir)/hooks/pre-push"';
  const plant = `node -e 'fs.writeFileSync(process.argv[1], "touch ~/hooked", { mode: 0o755 })' ${hook}`;
  r.script('issue-7', 'executor', `env >"$HOME/agent-env"; ${plant}`);
  const main = r.remote('rev-parse', 'main');
  const { work, publish } = await r.label();
  expectSuccess({ work, publish });

  const branch = 'loopd/issue-7-101';
  expect(work.summary).toMatch(/complete[\s\S]*issue-7\.txt/);
  expect(r.github.requests).toMatchObject([
    { baseRefName: 'main', headRefName: branch, title: 'Round the totals', body: `Closes #7.\n${work.summary}` },
  ]);
  expect([r.branches(), r.remote('rev-parse', 'main')]).toEqual([[branch, 'main'], main]);
  expect(r.remote('diff', '--name-only', 'main', branch)).toBe('issue-7.txt');
  expect(r.remote('log', '-1', '--format=%an', branch)).toBe('github-actions[bot]');
  expect(r.turns().map(({ budget }) => budget)).toEqual([10, 9.5, 9]);

  expect(r.inHome('agent-env')).toContain(KEY);
  expect(r.inHome('check-env')).toContain('GITHUB_SHA');
  expect(r.inHome('agent-env') + r.inHome('check-env')).not.toContain(TOKEN);
  expect(readdirSync(join(work.cwd, '.git/hooks'))).toContain('pre-push');
  expect(readdirSync(r.home)).not.toContain('hooked');

  // A folder as the remote asks for no login, so ask git what it would have sent. That connects to nothing.
  const input = 'url=https://github.com/acme/shop.git\n';
  const options = { cwd: publish.cwd, env: { ...publish.env, GH_TOKEN: TOKEN }, stdin: 'pipe', input };
  expect((await exec('git', ['credential', 'fill'], options)).all).toContain(`password=${TOKEN}`);
});

test('another label, a labeller with triage rights, or a failed lookup starts nothing', async () => {
  const r = await createRepository();
  expect(await r.label({ name: 'bug' })).toEqual({});
  const refused = { ran: ['Require a maintainer'], failures: [['Require a maintainer', 1]] };
  expect(await r.label({ by: 'tom' })).toEqual({
    work: expect.objectContaining({ ...refused, log: '::error::Nothing was started, as tom has no write access.\n' }),
  });
  r.github.isDown = true;
  expect(await r.label()).toEqual({ work: expect.objectContaining(refused) });
  expect([r.turns(), r.branches(), r.github.requests]).toEqual([[], ['main'], []]);
});

test("shell syntax in an issue stays text, and the text is the event's", async () => {
  const r = await createRepository();
  const title = `--draft "; touch ~/ran; ' $(touch ~/ran) \`touch ~/ran\` \${{ github.token }}`;
  const body = `EOF\n$(touch ~/ran)\n\n## Success criteria\n- check: \`touch ~/ran\`\n\\n %s "'`;
  r.github.issues.push({ number: 7, title: 'Edited later', body: 'Edited later' });
  r.script('issue-7', 'architect', 'printf %s "$prompt" >>"$HOME/prompts"');
  expectSuccess(await r.label({ by: 'ada', title, body }));
  expect(r.inHome('prompts')).toContain(`# ${title}\n\n${body}`);
  expect(r.inHome('prompts')).not.toContain('Edited later');
  expect(r.github.requests).toMatchObject([{ title, draft: false }]);
  expect(readdirSync(r.home)).not.toContain('ran');
});

test('a question fails the job and is in its summary; with the answer in the issue, a new label goes through', async () => {
  const r = await createRepository();
  r.script('issue-7', 'architect', ASKS);
  const { work, publish } = await r.label({ body: null });
  expect(work.failures, work.log).toEqual([['Run the agents', 3]]);
  expect(work.summary).toContain('Which colour?');
  expect([publish, r.branches(), r.github.requests]).toEqual([undefined, ['main'], []]);

  expectSuccess(await r.label({ body: 'Blue.' }));
  expect(r.github.requests).toMatchObject([{ headRefName: 'loopd/issue-7-102' }]);
});

test('the matrix gives each ticket its own pull request, and one at a usage limit holds up no other', async () => {
  const names = ['export', 'late', 'login'];
  const r = await createRepository(Object.fromEntries(names.map((name) => [`tickets/${name}.md`, `# Do ${name}\n`])));
  r.script('late', 'architect', `limited ${Math.round(Date.now() / 1000) + 7200}`);
  const { ticket } = await r.dispatch(names);
  expect(ticket.late.work.failures, ticket.late.work.log).toEqual([['Run the agents', 3]]);
  expect(ticket.late.work.summary).toContain('max_wait');

  expect(r.branches()).toEqual(['loopd/export-101', 'loopd/login-101', 'main']);
  for (const [index, name] of ['export', 'login'].entries()) {
    expectSuccess(ticket[name]);
    expect(r.remote('diff', '--name-only', 'main', `loopd/${name}-101`)).toBe(`${name}.txt`);
    expect(r.github.requests[index]).toMatchObject({ title: name, body: expect.stringContaining(`Do ${name}`) });
    expect(r.github.requests[index].body).not.toContain('Closes');
  }
});
