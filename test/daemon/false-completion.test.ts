import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { createPairing, launch } from '../support/pairing.ts';
import { cleanEnv, scratch, writeFiles } from '../support/scratch.ts';

const fence = (body) => `\`\`\`\n${body}\n\`\`\``;

test.each([
  [
    'a quoted COMPLETE and an unfenced rejection',
    `It says:\n${fence('STATUS: COMPLETE')}\n[seq:2]\nACK on prior phase: rejected.\nDECISION 1: Mend it\nSTOP-REVIEW: report`,
    /rejected; next: Mend it/,
  ],
  [
    'an escalation and a sketch of COMPLETE',
    `${fence('[seq:2]\nESCALATE: A or B?')}\nLater I expect:\n${fence('[seq:2]\nSTATUS: COMPLETE')}`,
    /awaiting user input on: A or B/,
  ],
  [
    'a rejection and COMPLETE in one block',
    fence('[seq:2]\nACK on prior phase: rejected.\nSTATUS: COMPLETE'),
    /COMPLETE is in doubt, as the answer also holds "ACK on prior phase: rejected/,
  ],
])('%s do not complete a pairing whose checks pass', async (_, answer, logged) => {
  const p = createPairing({
    architect: ({ seq, fs, dispatch }) => [dispatch(), fs.readFileSync('answer', 'utf8'), 'STATUS: BLOCKED'][seq - 1],
    files: { answer },
    config: { limits: { misses: 1 } },
  });
  expect((await p.run()).code).toBe(3);
  expect(p.log()).toMatch(logged);
});

test('without a final audit, a COMPLETE that the executor takes back goes to the architect', async () => {
  const p = createPairing({
    architect: ({ seq, dispatch }) => (seq === 1 ? dispatch() : 'ESCALATE: What now?'),
    executor: () => 'STATUS: COMPLETE - not yet',
    files: { 'done.txt': '' },
    config: { final_audit: false },
  });
  expect([(await p.run()).code, p.state().reason]).toEqual([3, 'escalated']);
});

// Version 0.1.0 wrote it, and completed without the check that follows a stray backtick. Never regenerate it.
const LOST_CHECK = fileURLToPath(new URL('../fixtures/lost-check', import.meta.url));

test('a stored brief that lost a check gains it at the next start', async () => {
  const [project, env] = [scratch(), cleanEnv(scratch())];
  cpSync(join(LOST_CHECK, 'p'), join(project, '.loopd/p'), { recursive: true });
  for (const name of ['agent.sh', 'loopd.yaml']) cpSync(join(LOST_CHECK, name), join(project, name));
  writeFiles(project, { '.loopd/p/config.yaml': 'limits: {misses: 1}' });
  const loopd = (verb, ...flags) => launch([verb, '.', 'p', ...flags], { env, cwd: project }).done;
  const log = () => readFileSync(join(project, '.loopd/p/log.md'), 'utf8');

  expect((await loopd('start', '--no-wait')).code).toBe(3);
  expect(log()).toMatch(/COMPLETE was refused.*test -f parsed/);
  writeFiles(project, { parsed: '' });
  await loopd('resume');
  expect((await loopd('start', '--no-wait')).code).toBe(0);
  expect(log().match(/adds check `test -f parsed`/g)).toHaveLength(1);
});
