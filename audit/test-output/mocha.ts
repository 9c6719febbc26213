import type { Runner } from './runner.ts';

export const mocha: Runner = {
  name: 'Mocha',
  invocation: /\bmocha\b/,
  toldToPass: /--no-fail-zero|fail-?zero["']?(?:=|: ?)false/i,
  settingsFiles: ['package.json', ...['js', 'cjs', 'json', 'yml', 'yaml'].map((ending) => `.mocharc.${ending}`)],
  newReader: () => (line) => {
    if (line.startsWith('Error: No test files found')) return 'none';
    const count = /^(?!0 failing)(\d+) (?:passing \(\d+[a-z]+\)|failing)$/.exec(line)?.[1];
    return count === undefined ? undefined : count === '0' ? 'none' : 'ran';
  },
};
