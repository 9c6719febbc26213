// The agents of the backlog's demo. They follow a script and call no model.
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const prompt = readFileSync(0, 'utf8');
const { LOOPD_ROLE: role, LOOPD_SEQ: seq, LOOPD_PAIRING: ticket = '', DEMO_PACE_MS: pace } = process.env;

const CODE: Record<string, string> = {
  total: 'export const total = (items) => items.reduce((sum, { price }) => sum + price, 0);\n',
  count: 'export const count = (items) => items.length;\n',
  discount: 'export const discounted = (items, percent) => total(items) * (1 - percent / 100);\n',
  money: "export const format = (amount) => '€' + amount.toFixed(2);\n",
};
const file = ticket === 'money' ? 'money.js' : 'cart.js';
const MARKER = /^(?:<{7}|={7}|>{7}).*\n/gm;
// Both agents act on the worktree as it is, so a conflict is there only if loopd has really met one.
const hasConflict = readFileSync('cart.js', 'utf8').search(MARKER) !== -1;

const block = (...lines: string[]) => `\`\`\`\n[seq:${seq}]\n${lines.join('\n')}\n\`\`\``;
const order = (work: string) => block(`DECISION 1: ${work}`, 'STOP-REVIEW: Report the change.');

function architect(): string {
  if (hasConflict) return order('Resolve the conflict in cart.js. Keep both functions.');
  if (seq !== '1') return block('ACK on prior phase: verified.', 'STATUS: COMPLETE');
  if (ticket === 'money' && !prompt.includes('Euros')) return block('ESCALATE: Which currency does the shop use?');
  return order(`Write it in ${file}.`);
}

function executor(): string {
  if (hasConflict) writeFileSync('cart.js', readFileSync('cart.js', 'utf8').replace(MARKER, ''));
  else appendFileSync(file, CODE[ticket] ?? '');
  return `It is written.\nFILES: ${file}\nDRIFT: none`;
}

await sleep(Number(pace ?? 0));
console.log(role === 'architect' ? architect() : executor());
