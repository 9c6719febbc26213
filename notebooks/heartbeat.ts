import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TurnRole } from '../protocol/turn.ts';
import { outwaitDeletion } from './deletion.ts';
import { isAbsent, setAside } from './files.ts';

type Heart = TurnRole | 'daemon';

/** Returns a function that writes a heartbeat, at most once a second for each. */
export function heartbeats(dir: string): (who: Heart) => void {
  const last = new Map<Heart, number>();
  return (who) => {
    const now = Date.now();
    if (Math.abs(now - (last.get(who) ?? 0)) < 1000) return;
    const path = join(dir, `heartbeat-${who}`);
    const found = statSync(path, { throwIfNoEntry: false });
    if (!found && last.has(who)) outwaitDeletion(dir);
    last.set(who, now);
    const text = `${new Date(now).toISOString()}\n`;
    try {
      if (found?.isDirectory()) setAside(path);
      // Overwriting in place needs no free space, and never shows an empty file.
      writeFileSync(path, text, { flag: found?.isFile() && found.size === text.length ? 'r+' : 'w' });
    } catch (error) {
      if (!isAbsent(error)) throw Object.assign(error as Error, { path });
    }
  };
}

export function lastHeartbeat(dir: string, who: Heart): number | undefined {
  return statSync(join(dir, `heartbeat-${who}`), { throwIfNoEntry: false })?.mtimeMs;
}
