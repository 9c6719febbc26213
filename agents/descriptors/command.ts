import type { Descriptor } from '../descriptor.ts';

export const command: Descriptor = {
  kind: 'program',
  loadAdapter: () => import('../adapters/command.ts'),
  printsOnlyItsAnswer: true,
  asksPermission: false,
  takesEffort: false,
};
