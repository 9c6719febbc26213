// Runs when an owner has died without closing: `node reaper.js TOKEN RECORD [PID:BEGAN:LEADER_START...]`.
import { appendFileSync } from 'node:fs';
import { reap } from './owner.ts';

// An owner further up may be sweeping too, and does not know these sessions.
process.on('SIGTERM', () => {});

const [token, record, ...sessions] = process.argv.slice(2);
const families = sessions.map((session) => {
  const [pid = 0, began = 0, leaderStart = 0] = session.split(':').map(Number);
  return { pid, began, leaderStart };
});

if (token) {
  await reap(token, families, (leftover) => {
    try {
      if (record) appendFileSync(record, `${JSON.stringify(leftover)}\n`);
    } catch {
      // Ending them matters more than naming them.
    }
  });
}
