import type { Limits } from '../config/schema.ts';
import type { SavedConversation } from '../stored/pairing-records.ts';
import type { Candidate } from './lineup.ts';

/** A conversation this close to `limits.context_tokens` has no room for another turn. */
const NEARLY_FULL = 0.9;

/** How a turn begins: in the saved conversation, in a new one, or in a new one after a handoff is written. */
export function chooseStart(
  saved: SavedConversation | null,
  { config: role, identity }: Candidate,
  limits: Limits,
): 'resume' | 'cold' | 'handoff' {
  if (saved?.agent !== role.agent || saved.fallback !== (identity.fallback ? identity.key : undefined)) return 'cold';
  // A `fresh` role picks up a conversation only where a limit cut it before its answer.
  if (role.context === 'fresh' && saved.briefVersion !== null) return 'cold';
  return saved.spent || saved.contextTokens >= NEARLY_FULL * limits.context_tokens ? 'handoff' : 'resume';
}
