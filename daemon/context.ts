import type { ProcessOwner } from '../processes/owner.ts';
import type { TurnRole } from '../protocol/turn.ts';
import type { Lead } from './backlog/lead.ts';
import type { BriefGate } from './gate.ts';
import type { Pairing } from './pairing.ts';
import type { ServiceGroup } from './services/group.ts';
import type { Workspace } from './workspace.ts';

/** What the daemon's effects work with. */
export interface Context {
  pairing: Pairing;
  workspace: Workspace;
  gate: BriefGate;
  owner: ProcessOwner;
  /** Those of the working tree. */
  services: ServiceGroup;
  /** The daemon ends where it would wait for a person, and so does not sit out an outage. */
  noWait: boolean;
  /** The run that has started this daemon, if one has. */
  lead?: Lead;
  /** What agents' CLIs have warned of in this run. */
  warned: Set<string>;
  beat(who: TurnRole | 'daemon'): void;
  /** The evidence of the latest step. It is too large for the journal, which holds what it is made from. */
  evidence?: { seq: number; text: string; saved?: boolean };
}

/** What is enough for work that starts no agent and no check. */
export type Site = Pick<Context, 'pairing' | 'workspace'>;
