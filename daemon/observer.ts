import type { CheckResult } from '../protocol/checks.ts';
import type { PairingState } from '../protocol/pairing/state.ts';
import type { Waiting } from '../protocol/pairing/view.ts';
import type { AgentIdentity } from '../protocol/stored/values.ts';
import type { TurnEvent, TurnRole } from '../protocol/turn.ts';

/** What a running pairing shows of itself. Text from agents and checks is passed on as it came. */
export type PairingEvent =
  | { type: 'opened'; state: PairingState }
  | { type: 'log'; line: string }
  | { type: 'state'; state: PairingState; waiting?: Waiting }
  | { type: 'turn'; role: TurnRole; seq: number; resumed: boolean; agent: AgentIdentity }
  | { type: 'agent'; role: TurnRole; event: TurnEvent }
  | { type: 'answer'; role: TurnRole; seq: number; text: string }
  | { type: 'check-started'; command: string }
  | { type: 'check'; result: CheckResult }
  | { type: 'evidence'; flags: string[] };

export type Observer = (event: PairingEvent) => void;

/** @deprecated The earlier name of `PairingEvent`. */
export type Sight = PairingEvent;
