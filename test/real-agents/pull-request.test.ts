import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { finished } from '../support/ending.ts';
import { git } from '../support/scratch.ts';
import { useGitHub } from './support/gh.ts';

async function withRemote(options = {}) {
  const p = await finished(options);
  const bare = join(p.root, 'shop.git');
  git(p.root, 'clone', '-q', '--bare', '--single-branch', p.project, bare);
  p.git('remote', 'add', 'origin', 'http://github.localhost/acme/shop.git');
  p.git('remote', 'set-url', '--push', 'origin', bare);
  const pushed = () => git(bare, 'for-each-ref', '--format=%(refname) %(objectname)').split('\n');
  return { ...p, bare, pushed, github: await useGitHub(p) };
}

test('--pr pushes the branch alone and opens one request, whose body is the report', async () => {
  const p = await withRemote();
  p.sh(p.project, 'git config push.followTags true; git tag -am v1 v1');
  const [main, tip] = [p.git('rev-parse', 'main'), p.git('rev-parse', 'loopd/p')];
  const report = (await p.loopd('report')).stdout;
  expect(await p.loopd('land', '--pr')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('opened the pull request http://github.localhost/acme/shop/pull/1'),
  });
  expect(p.github.requests).toMatchObject([
    { baseRefName: 'main', headRefName: 'loopd/p', title: 'Do the work', body: report },
  ]);
  expect(p.pushed()).toEqual([`refs/heads/loopd/p ${tip}`, `refs/heads/main ${main}`]);
  expect([p.git('rev-parse', 'main'), existsSync(p.workdir()), p.inProject('step1.txt')]).toEqual([
    main,
    true,
    undefined,
  ]);
  expect((await p.overview())[0]).toMatchObject({ state: 'complete', pull_request: p.github.requests[0].url });

  expect(await p.loopd('land', '--pr')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('pushed to the pull request'),
  });
  expect(p.github.requests).toHaveLength(1);

  git(p.bare, 'update-ref', 'refs/heads/main', tip);
  p.git('fetch', '-q', p.bare, 'main:refs/remotes/origin/main');
  expect((await p.overview())[0].state).toBe('landed');
});

test('nothing is pushed past a failing check or hook, or without --pr; after a failure of gh it goes on', async () => {
  const p = await withRemote({ check: 'test -f step1.txt -a ! -e "$HOME/broken"' });
  const before = p.pushed();
  p.sh(p.home, 'touch broken');
  expect([(await p.loopd('land', '--pr')).code, p.pushed()]).toEqual([3, before]);
  rmSync(join(p.home, 'broken'));
  p.hook('pre-push', 'echo not on a Friday; exit 1');
  expect(await p.loopd('land', '--pr')).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/pre-push hook refused[\s\S]*Friday/),
  });
  expect(p.pushed()).toEqual(before);

  p.hook('pre-push', 'true');
  p.github.isDown = true;
  expect(await p.loopd('land', '--pr')).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('is pushed to origin, but gh opened no request'),
  });
  p.github.isDown = false;
  expect([(await p.loopd('land', '--pr')).code, p.github.requests.length]).toEqual([0, 1]);
  const pushed = p.pushed();
  expect([(await p.loopd('land')).code, p.pushed()]).toEqual([0, pushed]);
});
