import type { Environment } from './adapter.ts';

/** What an agent CLI, or another loopd, exports to its shell. Settings and logins are the user's, and stay. */
const LAUNCHER_VARIABLES = new RegExp(
  `^(${[
    'LOOPD_(ROLE|SEQ|JOB|STEP|PAIRING|NOTEBOOK|PROJECT|ARTIFACTS|PORT_\\w+)',
    'AI_AGENT|AGENT',
    'CLAUDECODE|CLAUDE_(PID|EFFORT|PROJECT_DIR|ENV_FILE)',
    'CLAUDE_CODE_(SESSION_\\w+|CHILD_SESSION|ENTRYPOINT|EXECPATH|MESSAGING_\\w+|SSE_PORT)',
    'CODEX_(THREAD_ID|SESSION_ID|CI|SANDBOX|SANDBOX_NETWORK_DISABLED|INTERNAL_ORIGINATOR_OVERRIDE|MANAGED_\\w+)',
    'GEMINI_CLI|GEMINI_CLI_(NO_RELAUNCH|IDE_\\w+)',
    'OPENCODE|OPENCODE_(PID|CLIENT|RUN_ID|PROCESS_ROLE)',
  ].join('|')})$`,
);

/** The inherited environment without a launching agent's variables, then each layer over it. */
export function agentEnvironment(inherited: Environment, ...layers: Environment[]): Environment {
  const kept = Object.entries(inherited).filter(([name]) => !LAUNCHER_VARIABLES.test(name));
  return Object.assign(Object.fromEntries(kept), ...layers);
}
