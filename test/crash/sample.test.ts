import { afterEach, expect, test, vi } from 'vitest';

afterEach(() => vi.unstubAllEnvs());

async function sampleWith(seed, soak = '') {
  vi.resetModules().stubEnv('CRASH_SEED', seed).stubEnv('SOAK', soak);
  return (await import('./support/sample.ts')).sample('an example', 100, 10);
}

test('a seed fixes a sample that spans the whole run, and a soak takes every case', async () => {
  const chosen = await sampleWith('a');
  expect(chosen.map((number) => Math.ceil(number / 10))).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
  expect(await sampleWith('a')).toEqual(chosen);
  expect(await sampleWith('b')).not.toEqual(chosen);
  expect(await sampleWith('a', '1')).toEqual(Array.from({ length: 100 }, (_, index) => index + 1));
});
