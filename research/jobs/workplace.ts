import type { ProcessOwner } from '../../processes/owner.ts';
import type { Config } from '../../protocol/config/schema.ts';
import type { Grant } from '../../protocol/stored/values.ts';
import type { JobRecord } from './record.ts';
import type { Steering } from './steering.ts';

/** Asks the pairing for one of `turns` turns. It keeps the pause and the budget of a child job. */
export type Permit = (turns: number, signal: AbortSignal) => Promise<Grant>;

/** What one run of a job works with. */
export interface Workplace {
  id: string;
  project: string;
  dir: string;
  workdir: string;
  config: Config;
  record: JobRecord;
  steering: Steering;
  owner: ProcessOwner;
  permit?: Permit;
  /** The config as it is now: the files', or for a child its pairing's. */
  readConfig(): Promise<Config>;
  /** Throws if no researcher is set or installed. Called before the first turn. */
  needAgent(): void;
  handOff(what: string): void;
  progress(step: string, state: string | null): void;
}
