import { expect, test, vi } from 'vitest';

async function sampleWith(seed, soak = '') {
  vi.resetModules().stubEnv('CRASH_SEED', seed).stubEnv('SOAK', soak);
  return (await import('./support/sample.ts')).sample('an example', 100, 10);
}

test('a seed fixes a sample that spans the whole run, and a soak takes every case', async () => {
  // These would read as the run's own samples.
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  const chosen = await sampleWith('a');
  expect(chosen.map((number) => Math.ceil(number / 10))).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
  expect(log).toHaveBeenCalledWith(`an example: ${chosen.join(' ')} of 100, CRASH_SEED=a`);
  expect(await sampleWith('a')).toEqual(chosen);
  expect(await sampleWith('b')).not.toEqual(chosen);
  expect(await sampleWith('a', '1')).toEqual(Array.from({ length: 100 }, (_, index) => index + 1));
});
