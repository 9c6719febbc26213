// What the server sends. No other file of the page imports from outside this folder.
import type { lookAt } from '../../cli/commands/overview.ts';
import type { Gates } from '../gates.ts';
import type { pairingView } from '../pairing.ts';
import type { jobLister, jobView } from '../research.ts';
import type { stepView } from '../step.ts';

export type PairingView = Awaited<ReturnType<typeof pairingView>>;
export type StepView = Awaited<ReturnType<typeof stepView>>;
export type JobView = Awaited<ReturnType<typeof jobView>>;

type Glance = Awaited<ReturnType<typeof lookAt>>;
export interface Overview {
  project: { name: string; path: string };
  pairings: (Glance['row'] & { headline?: NonNullable<Glance['status']>['step'] })[];
  jobs: ReturnType<ReturnType<typeof jobLister>>;
  gates: Pick<ReturnType<Gates['list']>[number], 'key' | 'id' | 'title' | 'topic' | 'page'>[];
}

export type PairingRow = Overview['pairings'][number];
export type JobRow = Overview['jobs'][number];
export type GateRow = Overview['gates'][number];
export type StepRow = PairingView['steps'][number];
export type Hold = NonNullable<PairingView['hold']>;
export type Tone = PairingRow['tone'];
