import type { Descriptor } from '../descriptor.ts';

export const acp: Descriptor = {
  kind: 'program',
  loadAdapter: () => import('../adapters/acp.ts'),
  printsOnlyItsAnswer: false,
  asksPermission: true,
  takesEffort: true,
};
