import type { Brief } from './parse.ts';

const CRITERION = 'This command from checks.default passes.';

/** A brief with any check of its own gets none of them. */
export function withDefaultChecks(brief: Brief, defaults: readonly string[] = []): Brief {
  const commands = [...new Set(defaults)];
  if (brief.checks.length > 0 || commands.length === 0) return brief;
  return {
    ...brief,
    criteria: [...brief.criteria, ...commands.map((command) => ({ text: CRITERION, commands: [command] }))],
    checks: commands.map((command) => ({ command, final: false, criterion: CRITERION })),
    defaultChecks: commands,
  };
}
