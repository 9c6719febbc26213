import { conformance } from './support/conformance.ts';
import { permissive } from './support/permissive-opencode.ts';

conformance('opencode', {
  costPerReply: 0.00375,
  webTool: /"name":"websearch"/,
  failures: ['auth', 'usage_limit', 'quota', 'context'],
  unknownId: 'ses_000000000000000000000000',
  permissive,
});
