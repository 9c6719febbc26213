import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { architectPrompt } from '../../dist/daemon/prompts/architect.js';
import { executorPrompt } from '../../dist/daemon/prompts/executor.js';
import { readState } from '../../dist/notebooks/history.js';
import { lineupFor } from '../../dist/protocol/pairing/agents.js';
import { BRIEF, rig, timeCommand } from './rig.mjs';

// A real pairing with git and a check, far enough on for a full ledger.
const STEPS = 20;
const brief = `${BRIEF}- check: \`true\`\n`;
const { project, dir, env, run } = rig({ brief });
timeCommand('git', ['init'], { cwd: project, env });
await run(STEPS, { EDIT: 'notes.txt' });

const state = readState(dir);
const evidence = readFileSync(join(dir, `turns/step-${STEPS}/evidence.md`), 'utf8');
const { dispatch, reply } = state.step;
const others = [brief, dispatch, reply.text, state.outlook].map((text) => text.trim());
const conversations = { architect: { briefVersion: state.briefVersion } };
const next = { ...state, conversations, step: { ...state.step, attempts: 0 } };

// Everything counts as loopd's own but the brief and the agents' messages: the ledger and the evidence too.
for (const [role, prompt] of Object.entries({ architect: architectPrompt, executor: executorPrompt })) {
  for (const [kind, target] of Object.entries({ cold: 10_000, resumed: 1500 })) {
    const whole = prompt({
      state: next,
      agent: lineupFor(state, role)[0],
      place: { project, dir, pairing: 'p' },
      workdir: project,
      cold: kind === 'cold',
      evidence,
    });
    const bytes = Buffer.byteLength(others.reduce((text, other) => text.replace(other, ''), whole));
    console.log(
      `loopd's own text in the ${role}'s ${kind} prompt: ${bytes} bytes (target ${target}: ${bytes < target ? 'met' : 'MISSED'})`,
    );
  }
}
