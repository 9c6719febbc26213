import type { AgentName } from '../protocol/turn.ts';
import type { Descriptor, KnownCli } from './descriptor.ts';
import { acp } from './descriptors/acp.ts';
import { claude } from './descriptors/claude.ts';
import { codex } from './descriptors/codex.ts';
import { command } from './descriptors/command.ts';
import { gemini } from './descriptors/gemini.ts';
import { opencode } from './descriptors/opencode.ts';

export const AGENTS: Record<AgentName, Descriptor> = {
  claude,
  codex,
  gemini,
  opencode,
  acp,
  command,
  external: { kind: 'external' },
};

export function cliOf(agent: AgentName): KnownCli | undefined {
  const descriptor = AGENTS[agent];
  return descriptor.kind === 'cli' ? descriptor : undefined;
}

export function printsOnlyItsAnswer(agent: AgentName): boolean {
  const descriptor = AGENTS[agent];
  return descriptor.kind === 'program' && descriptor.printsOnlyItsAnswer;
}
