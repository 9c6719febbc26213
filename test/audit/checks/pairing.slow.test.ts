import { expect, test } from 'vitest';
import { brief, createPairing } from '../../support/pairing.ts';
import { until, writeFiles } from '../../support/scratch.ts';
import { crash, shellPairing } from '../../support/shell-pairing.ts';

const NO_TEST = 'no test ran, according to node --test';

test('COMPLETE is refused while no test runs, and everyone is told why', async () => {
  const p = createPairing({
    brief: brief('It is tested. check: `node --test`'),
    config: { limits: { misses: 2 } },
    git: true,
  });
  const { code, output } = await p.run();
  expect(code).toBe(3);
  const [first, audit, refusal] = p.prompts('architect');
  expect(first).toContain(`FAILS: node --test (${NO_TEST})`);
  expect(audit).toContain(`\`node --test\` FAILS: ${NO_TEST}`);
  expect(refusal).toContain(`COMPLETE was refused, as 1 check fails: \`node --test\` (${NO_TEST})`);
  expect(output).toContain(`check FAILS: node --test (${NO_TEST})`);
  expect(output).toContain(`[FAILS] It is tested. \`node --test\` (${NO_TEST})`);
  expect((await p.loopd('status')).output).toContain(`FAILS: node --test (${NO_TEST})`);
  expect(p.log()).toContain(`has not passed: ${NO_TEST}`);
  expect([audit, refusal, output].join()).not.toContain('exit 0');
});

test('a runner that was told to pass with no tests completes, with a warning', async () => {
  const files = { 'jest.txt': 'No tests found, exiting with code 0\n' };
  const p = createPairing({ brief: brief('It is tested. check: `cat jest.txt`'), files });
  expect((await p.run()).code).toBe(0);
  expect(p.log()).toMatch(/\[warning\] - the check `cat jest.txt` passes, but no test ran/);
  expect(p.prompts('architect')[1]).toContain('passes, with a warning: no test ran, according to Jest');
});

test('checks get checks.env and agents do not; checks and worktree.setup run under bash', async () => {
  const p = shellPairing({
    script: 'test -z "$TOKEN"',
    brief: brief('It is done. check: `source made && [[ $TOKEN == hunter? && $CI == true && -f done.txt ]]`'),
    config: { checks: { env: { TOKEN: 'hunter2', CI: true } }, worktree: { setup: '[[ a ]] && touch made' } },
    git: true,
  });
  const { code, output } = await p.run('--worktree');
  expect(code).toBe(0);
  expect([output, p.log(), p.read('state.json'), p.inHome('prompt-1'), p.inHome('prompt-2')].join()).not.toContain(
    'hunter2',
  );
});

test('a missing or endless check is reported at once, and to the architect once across a crash', async () => {
  const p = shellPairing({
    brief: brief(
      'A. check: `test -f done.txt || no-such-program`',
      'B. check: `test -f done.txt || no-such-program`',
      'C. check: `test -f done.txt || sleep 600`',
    ),
  });
  const daemon = p.start();
  const missing = 'needs `no-such-program`, which was not found';
  await until(() => daemon.output.includes(missing) && p.log().includes(missing));
  await crash(daemon);
  expect(p.log().split(missing)).toHaveLength(2);
  const config = JSON.parse(p.read('config.yaml'));
  writeFiles(p.dir, { 'config.yaml': JSON.stringify({ ...config, limits: { check_time: '2s' } }) });
  const { code, output } = await p.run();
  expect(code).toBe(0);
  for (const text of [output, p.log(), p.inHome('prompt-1')]) expect(text).toMatch(/timed out after 2s.*CI=true/);
  expect(p.inHome('prompt-1').split(missing)).toHaveLength(2);
  expect(p.inHome('prompt-2')).not.toContain(missing);
});
