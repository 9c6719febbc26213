import { oneLine } from '../../protocol/text.ts';
import type { AgentName, Failure, FailureKind } from '../../protocol/turn.ts';
import { readResetTime } from './reset-time.ts';

/** In order: providers send an empty account, and a limit that resets, with the same status 429. */
const WORDINGS: [FailureKind, RegExp][] = [
  ['usage_limit', /usage limit|daily quota|quota will reset/i],
  ['quota', /insufficient.(quota|credit|balance|funds)|^quota exceeded\.|credit balance|out of credits|billing/i],
  ['quota', /spend(ing)? cap|credits are depleted|to use codex with your chatgpt plan/i],
  ['model', /model.not.found|model is not supported|not supported with the \S{1,100} model/i],
  ['model', /\bmodel \S{1,100} does not exist/i],
  ['refusal', /flagged (as potentially violating|for possible)|content.filter/i],
  ['context', /context.(window|length|overflow)|(prompt|input).(is )?too.(long|large)|input token count/i],
  ['auth', /unauthori[sz]ed|unauthenticated|authentication|api.key|not logged in|(log|sign) ?in again/i],
  ['auth', /missing environment variable|refresh token/i],
  ['usage_limit', /rate.limit|too many requests|resource.exhausted/i],
  ['overload', /overloaded|high demand|at capacity|server had an error|internal (server )?error|unavailable/i],
  ['overload', /stream disconnected|connection|cannot connect|network|fetch failed|timed out|error sending request/i],
];

/** Types the text of a CLI's error event. Never give it what a model wrote. */
export function classify(message: string, status = Number(/\bstatus:? (\d{3})\b/.exec(message)?.[1])): FailureKind {
  if (status === 401) return 'auth';
  if (status === 402) return 'quota';
  if (status >= 500) return 'overload';
  const kind = WORDINGS.find(([, wording]) => wording.test(message.slice(0, 2000)))?.[0];
  if (status === 429) return kind === 'quota' && readResetTime(message, 0) === undefined ? kind : 'usage_limit';
  return kind ?? (status === 403 ? 'auth' : 'crash');
}

/** A failure in the CLI's own words, with the way out. How to log in is added by `runTurn`, from the descriptor. */
export function failure(agent: AgentName, kind: FailureKind, cause: string, resetAt?: number): Failure {
  const said = `${agent}: ${oneLine(cause, 600) || 'the turn failed'}`.replace(/[^.!?…]$/, '$&.');
  if (kind === 'usage_limit') return { kind, message: said, resetAt: resetAt ?? readResetTime(cause, Date.now()) };
  if (kind === 'quota')
    return { kind, message: `${said} Add credit to the account or raise its cap, or choose another agent.` };
  if (kind === 'model') return { kind, message: `${said} Set the role's \`model\` to one that this account can use.` };
  return { kind, message: said };
}

export function replacedConversation(agent: AgentName): Failure {
  return failure(agent, 'conversation', 'it started a new conversation in place of the saved one');
}
