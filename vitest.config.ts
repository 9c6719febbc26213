import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

// Each of these suites has an npm script of its own; everything else runs in `npm test`.
const suites = {
  slow: 'test/**/*.slow.test.ts',
  agents: 'test/real-agents/**/*.test.ts',
  browser: 'test/browser/**/*.test.ts',
  crash: 'test/crash/**/*.test.ts',
  install: 'test/install/**/*.test.ts',
};

const project = (name, pattern, exclude, timeout) => ({
  test: {
    name,
    include: [pattern],
    exclude: ['**/node_modules/**', ...exclude],
    testTimeout: timeout,
    hookTimeout: timeout,
    isolate: !['main', 'slow'].includes(name),
    setupFiles: ['test/support/reset.ts'],
    // The build is plain JavaScript, which Node loads faster than Vite does.
    server: { deps: { external: [fileURLToPath(new URL('dist/', import.meta.url))] } },
    globalSetup: name === 'agents' ? ['test/real-agents/support/install.ts'] : [],
  },
});

export default defineConfig({
  test: {
    // More than the two cores of CI, since the tests often wait for a process or a timer.
    maxWorkers: 4,
    projects: [
      project('main', 'test/**/*.test.ts', Object.values(suites), 90_000),
      ...Object.entries(suites).map(([name, pattern]) => project(name, pattern, [], 900_000)),
    ],
  },
});
