import { randomUUID } from 'node:crypto';
import { isPublic, subscribe } from '../../daemon/notices/ntfy.ts';
import { runNotifyProgram } from '../../daemon/notices/program.ts';
import { destinationOf, sendNotice } from '../../daemon/notices/send.ts';
import { startOwner } from '../../processes/owner.ts';
import type { Config } from '../../protocol/config/schema.ts';
import { errorMessage } from '../../protocol/errors.ts';
import { channelProblem, channelsOf, isEasyToGuess, type Ntfy, serverOf } from '../../protocol/notices/channels.ts';
import { eventJson } from '../../protocol/notices/event-json.ts';
import type { Channel, StoredNotice } from '../../protocol/stored/notices.ts';
import { type Finding, fromMessage, ok, problem, warning } from './finding.ts';

const FIXES = {
  ntfy: 'Check ntfy.server, ntfy.topic and the token, and that the server is up',
  webhook: 'Check the address in the variable that webhook.url_env names',
};

/** Looks at each config's channels. With `test` it sends through each, once however many configs name it. */
export function channelExaminer({ project, test, signal }: { project: string; test: boolean; signal: AbortSignal }) {
  const seen = new Set<string>();
  const isNew = (key: string) => !seen.has(key) && Boolean(seen.add(key));
  const notice: StoredNotice = {
    number: 0,
    at: Date.now(),
    event: 'test',
    message: 'This is the test that you asked for with "loopd doctor --notify".',
    channels: [],
    details: [],
    about: { pairing: null },
  };

  async function tryProgram(argv: string[]): Promise<Finding> {
    const owner = startOwner(randomUUID());
    const failure = await runNotifyProgram(owner, argv, eventJson(notice, project), signal).finally(owner.close);
    return failure
      ? problem('notify', failure, 'Mend the program, or notify in the config')
      : ok('notify', 'the program took a test');
  }

  async function tryChannel(channel: Channel, config: Config): Promise<Finding[]> {
    const { ntfy = {}, webhook } = config;
    const where = channel === 'ntfy' ? serverOf(ntfy) : `the address in ${webhook?.url_env}`;
    if (!test) return [ok(channel, `set for ${where}; --notify sends a test`)];
    try {
      await sendNotice(channel, config, { notice, project, dir: project, isSettled: false, now: notice.at }, signal);
    } catch (error) {
      return [problem(channel, `${where} did not take a test: ${errorMessage(error)}`, FIXES[channel])];
    }
    const replies = channel === 'ntfy' && ntfy.replies ? [await tryReplies(ntfy, signal)] : [];
    return [ok(channel, `${where} took a test`), ...replies];
  }

  return {
    async examine(config: Config): Promise<Finding[]> {
      const findings: Finding[] = [];
      if (test && config.notify && isNew(JSON.stringify(config.notify))) findings.push(await tryProgram(config.notify));
      for (const channel of channelsOf(config)) {
        const why = channelProblem(channel, config, process.env);
        if (!isNew(why ?? `${destinationOf(channel, config)} ${channel === 'ntfy' && config.ntfy?.replies}`)) continue;
        findings.push(...(why ? [fromMessage(channel, why, FIXES[channel])] : await tryChannel(channel, config)));
      }
      return findings;
    },
    /** For the end: a test that went nowhere must not pass for one that worked. */
    ifNone: (): Finding[] =>
      test && seen.size === 0
        ? [problem('notify', 'no channel is set, so no test was sent', 'Set ntfy, webhook or notify in the config')]
        : [],
  };
}

async function tryReplies(ntfy: Ntfy, signal: AbortSignal): Promise<Finding> {
  try {
    await subscribe(ntfy, { since: undefined, poll: true, signal }, () => {});
    if (!ntfy.token_env || !(await isPublic(ntfy, signal))) return ok('replies', 'the topic can be read');
    const risk = isEasyToGuess(ntfy)
      ? ', and its name is short. If they can write to it too, whoever guesses it can steer the executor'
      : '';
    const text = `the buttons carry no token, as anyone can read the topic${risk}`;
    return warning('replies', text, 'On the server, deny everyone else access to the topic');
  } catch (error) {
    return problem(
      'replies',
      `the topic cannot be read: ${errorMessage(error)}`,
      'Give the token read access to the topic too',
    );
  }
}
