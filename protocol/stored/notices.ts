/** What a pairing's or a run's journal keeps of the notices that go out over the network. */

export type Channel = 'ntfy' | 'webhook';

export interface StoredNotice {
  /** With `at`, it tells this one from every other of its journal. */
  number: number;
  at: number;
  event: string;
  message: string;
  /** Those that have yet to take it. */
  channels: Channel[];
  /** What it asks the user to settle. */
  hold?: { id: string; kind: string; text: string; recommendation?: string; assumesAt?: number };
  /** A line each: the caveats of an outcome, or the tickets that a run leaves to the user. */
  details: string[];
  /** With an outcome: what the work was for. */
  goal?: string;
  /** The other keys of the event's JSON, as they stood then. */
  about: { pairing: string | null } & Record<string, unknown>;
}

export type NoticeFact =
  | { type: 'notice'; notice: StoredNotice }
  /** The channel has taken it, or is no longer in the config. */
  | { type: 'notice-sent'; number: number; channel: Channel };
