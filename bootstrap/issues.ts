import { execa } from 'execa';
import { z } from 'zod';
import { decodeText } from '../notebooks/user-text.ts';
import { QUIET_GH } from '../processes/gh.ts';
import { LoopdError } from '../protocol/errors.ts';
import { oneLine } from '../protocol/text.ts';
import { acceptPlan, type GivenPlan } from './plans.ts';

const PATIENCE_SECONDS = 30;
const NEEDS_LOGIN = 4;
const WITHOUT_GH = 'or save the issue as a file and give that to --plan';

const issueSchema = z.object({ number: z.number(), title: z.string(), body: z.string().nullish(), url: z.string() });

/** An issue's title and body as a plan. `gh` finds the repository from the project's remotes. */
export async function readIssue(project: string, given: string): Promise<GivenPlan> {
  const issue = await viewIssue(project, referenceOf(given));
  const [name, title] = [`Issue ${issue.number}`, oneLine(issue.title, 300)];
  const body = decodeText(Buffer.from(issue.body ?? ''), name, { lossy: true }).replaceAll('\0', '\ufffd');
  const { plan } = acceptPlan({ format: 'markdown', text: body ? `# ${title}\n\n${body}` : `# ${title}` }, name);
  return { ...plan, source: issue.url, goal: title || name, title: `${issue.number} ${title}` };
}

function referenceOf(given: string): string {
  const [, number, url] = /^(?:#?(\d{1,10})|(https?:\/\/\S+))$/.exec(given.trim()) ?? [];
  const reference = number ?? url;
  if (reference) return reference;
  throw new LoopdError(`--issue takes an issue's number or URL, as in --issue 123; found "${oneLine(given, 80)}".`);
}

async function viewIssue(project: string, reference: string): Promise<z.output<typeof issueSchema>> {
  const result = await execa('gh', ['issue', 'view', reference, '--json', 'number,title,body,url'], {
    cwd: project,
    // Either of these would have gh colour its JSON.
    env: { ...QUIET_GH, GH_FORCE_TTY: undefined, CLICOLOR_FORCE: undefined },
    stdin: 'ignore',
    timeout: PATIENCE_SECONDS * 1000,
    reject: false,
  });
  const refusal = (why: string) => new LoopdError(`Cannot read the issue ${oneLine(reference)}: ${why}`);
  if (result.code === 'ENOENT') {
    throw refusal(`GitHub's "gh" is not on PATH. Install it (https://cli.github.com), ${WITHOUT_GH}.`);
  }
  if (result.timedOut) throw refusal(`gh gave no answer in ${PATIENCE_SECONDS} s. Try again, ${WITHOUT_GH}.`);
  if (result.failed) {
    const said = oneLine(result.stderr || (result.shortMessage ?? ''), 400);
    throw refusal(`${adviceFor(result.exitCode, said, project)}\ngh said: ${said}`);
  }
  try {
    return issueSchema.parse(JSON.parse(result.stdout));
  } catch {
    throw refusal(`gh printed "${oneLine(result.stdout, 80)}", which is no issue. Upgrade gh, ${WITHOUT_GH}.`);
  }
}

function adviceFor(exitCode: number | undefined, said: string, project: string): string {
  if (/git remote|not a git repo|default (?:remote )?repo/i.test(said)) {
    return `gh cannot tell which GitHub repository ${project} belongs to. Give the issue's URL.`;
  }
  if (exitCode === NEEDS_LOGIN || /gh auth login|HTTP 401/.test(said))
    return 'gh is not logged in. Run "gh auth login".';
  if (/Could not resolve to|HTTP 404|invalid issue/i.test(said)) {
    return 'there is no such issue, or your account may not see it. Check the number or the URL.';
  }
  return `gh failed. Try again, ${WITHOUT_GH}.`;
}
