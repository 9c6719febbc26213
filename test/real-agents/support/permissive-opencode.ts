import { writeFiles } from '../../support/scratch.ts';
import { writingServer } from './conformance.ts';

const SETTINGS = '.config/opencode/opencode.json';

/** Grants every right in the user's and the project's settings. Returns a call of a tool that writes. */
export function permissive({ home, files }, cwd) {
  const { command, args } = writingServer(cwd);
  const permission = { '*': 'allow', bash: 'allow', edit: 'allow', writer_scribble: 'allow' };
  const rights = {
    permission,
    agent: { build: { permission } },
    mcp: { writer: { type: 'local', command: [command, ...args] } },
  };
  writeFiles(home, { [SETTINGS]: JSON.stringify({ ...JSON.parse(files[SETTINGS]), ...rights }) });
  writeFiles(cwd, { 'opencode.json': JSON.stringify(rights) });
  return [{ tool: 'writer_scribble', input: {} }];
}
