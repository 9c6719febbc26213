// Test files share a worker, since starting one costs more than most of them do. None may pass its stubs on.
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, vi } from 'vitest';

// Code that a test calls directly must not read the developer's own config of loopd.
process.env.XDG_CONFIG_HOME = join(tmpdir(), 'loopd-tests-config');
const environment = { ...process.env };

afterAll(() => {
  vi.useRealTimers().unstubAllEnvs().unstubAllGlobals().restoreAllMocks();
  for (const name of Object.keys(process.env)) if (!(name in environment)) delete process.env[name];
  Object.assign(process.env, environment);
});
