import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createPairing } from '../../support/pairing.ts';
import { filesIn } from '../../support/repository.ts';
import { git } from '../../support/scratch.ts';

test('a worktree gets its .env and setup, commits accepted steps, and is kept without the flag', async () => {
  const pairing = createPairing({
    git: true,
    files: { '.gitignore': '.env\ndeps\n', '.env': 'secret' },
    config: { worktree: { copy: ['.env'], setup: 'echo installed >> deps' } },
    env: { VIRTUAL_ENV: '/nowhere/.venv' },
    architect: ({ call, dispatch, block, complete }) =>
      [dispatch(), block('STATUS: BLOCKED'), dispatch('more', 'ACK on prior phase: verified.'), complete()][call - 1],
    executor: ({ seq, sh }) => {
      const file = seq === 1 ? 'first.txt' : 'done.txt';
      return `${sh(`(cat .env deps; printf "$VIRTUAL_ENV") > ${file}`)}FILES: ${file}`;
    },
  });
  expect((await pairing.run('--worktree')).code).toBe(3);
  const { code, output } = await pairing.run();
  expect(code).toBe(0);
  const [first, second] = pairing.calls('executor').map((call) => call.cwd);
  expect(second).toBe(first);
  expect(readFileSync(join(first, 'done.txt'), 'utf8')).toBe('secretinstalled\n');
  expect(existsSync(join(pairing.project, 'done.txt'))).toBe(false);
  expect(filesIn(first, 'loopd/p')).toEqual(['.gitignore', 'done.txt', 'first.txt']);
  expect(git(first, 'rev-list', '--count', 'main..loopd/p')).toBe('2');
  expect(output).toContain(`loopd land ${pairing.project} p`);

  git(pairing.project, 'worktree', 'remove', '--force', first);
  expect([(await pairing.run()).code, existsSync(first)]).toEqual([0, false]);
});
