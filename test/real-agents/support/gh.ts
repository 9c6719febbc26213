import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { tool } from './tools.ts';

const REPOSITORY = {
  id: 'R_1',
  name: 'shop',
  owner: { login: 'acme' },
  viewerPermission: 'WRITE',
  defaultBranchRef: { name: 'main' },
};

/** GitHub's `permission` is coarser than a user's role. */
const PERMISSIONS = { admin: 'admin', maintain: 'write', write: 'write', triage: 'read', read: 'read' };

/**
 * Puts the real gh on the pairing's PATH, with a stand-in for GitHub on loopback. gh speaks plain HTTP to
 * github.localhost, and the stand-in is its proxy for every address.
 */
export async function useGitHub(p) {
  const github = { requests: [], issues: [], roles: {}, isDown: false };
  const answer = ({ query, variables }) => {
    if (query.includes('createPullRequest')) {
      const url = `http://github.localhost/acme/shop/pull/${github.requests.length + 1}`;
      github.requests.push({ ...variables.input, url });
      return { createPullRequest: { pullRequest: { id: 'PR_1', url } } };
    }
    if (query.includes('issueOrPullRequest')) {
      const issue = github.issues.find(({ number }) => number === variables.number);
      return { repository: { hasIssuesEnabled: true, issue: issue && { __typename: 'Issue', ...issue } } };
    }
    const nodes = github.requests.map(({ url, headRefName, baseRefName }) => ({
      url,
      headRefName,
      baseRefName,
      state: 'OPEN',
    }));
    return {
      viewer: { login: 'acme' },
      repo_000: REPOSITORY,
      repository: query.includes('pullRequests(') ? { pullRequests: { nodes } } : REPOSITORY,
    };
  };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const role = github.roles[request.url.match(/\/repos\/acme\/shop\/collaborators\/([^/]+)\/permission$/)?.[1]];
    if (role && !github.isDown) {
      response.writeHead(200, { 'Content-Type': 'application/json' });
      response.end(JSON.stringify({ permission: PERMISSIONS[role], role_name: role }));
      return;
    }
    const isKnown = !github.isDown && request.url.endsWith('/graphql');
    response.writeHead(isKnown ? 200 : 503, { 'Content-Type': 'application/json' });
    const call = isKnown && JSON.parse(body);
    const asked =
      call && Object.entries(answer(call)).filter(([key]) => new RegExp(`[{\\s]${key}\\b`).test(call.query));
    const data = asked && Object.fromEntries(asked);
    const isMissing = data && call.query.includes('issueOrPullRequest') && !data.repository.issue;
    const message = `Could not resolve to an issue or pull request with the number of ${call?.variables?.number}.`;
    const errors = isMissing ? [{ type: 'NOT_FOUND', path: ['repository', 'issue'], message }] : undefined;
    response.end(JSON.stringify(data ? { data, errors } : { message: 'the stand-in is down' }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const proxy = `http://127.0.0.1:${server.address().port}`;
  symlinkSync(tool('gh'), join(p.env.PATH, 'gh'));
  Object.assign(p.env, {
    GH_HOST: 'github.localhost',
    GH_TOKEN: 'dummy',
    HTTP_PROXY: proxy,
    HTTPS_PROXY: proxy,
    GH_TELEMETRY: 'false',
    DO_NOT_TRACK: '1',
  });
  return github;
}
