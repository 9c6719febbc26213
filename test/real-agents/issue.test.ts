import { expect, test } from 'vitest';
import { createPairing } from '../support/pairing.ts';
import { git } from '../support/scratch.ts';
import { useGitHub } from './support/gh.ts';

test('the real gh gives an issue by number and by URL, and each of its failures is explained', async () => {
  const p = createPairing({ brief: null, git: true, env: { CLICOLOR_FORCE: '1', GH_FORCE_TTY: '1' } });
  const github = await useGitHub(p);
  const url = 'http://github.localhost/acme/shop/issues/7';
  github.issues.push({ number: 7, url, title: 'Round the totals', body: '- [x] Cents\r\n- [ ] Yen' });
  const refusal = async (issue) => {
    const { code, stderr } = await p.run('--issue', issue);
    expect(code, stderr).toBe(2);
    return stderr;
  };
  expect(await refusal('7')).toContain("Give the issue's URL");
  git(p.project, 'remote', 'add', 'origin', 'http://github.localhost/acme/shop.git');
  expect(await refusal('8')).toContain('there is no such issue');

  for (const issue of ['#7', url]) expect(await p.run('--issue', issue)).toMatchObject({ code: 0 });
  expect(p.read('brief.md')).toContain('# Round the totals\n\n- [x] Cents\n- [ ] Yen\n');
  expect(p.state().tasks).toEqual({ total: 2, done: 1 });

  github.isDown = true;
  expect(await refusal('7')).toContain('gh failed. Try again');
  Object.assign(p.env, { GH_TOKEN: undefined, GH_HOST: undefined });
  expect(await refusal('7')).toContain('gh is not logged in');
});
