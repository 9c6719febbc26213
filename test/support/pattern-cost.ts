import { parseRegExpLiteral, visitRegExpAST } from '@eslint-community/regexpp';
import { check } from 'recheck';

// Small patterns get recheck's exact automaton. That takes seconds for a large one, which its seeded fuzzer gets instead.
const EFFORT = {
  maxPatternSize: 60,
  maxNFASize: 1000,
  maxIteration: 2,
  maxInitialGenerationSize: 100,
  maxGenerationSize: 20,
  crossoverSize: 5,
  mutationSize: 10,
  attackLimit: 1e8,
  maxAttackStringSize: 60_000,
  randomSeed: 1,
  timeout: 30_000,
  // It counts steps, so without these limits on time a busy machine gives the same verdict.
  seedingTimeout: null,
  incubationTimeout: null,
  attackTimeout: null,
  recallTimeout: -1,
};

/** How the pattern can be made to take more than linear time, or undefined if recheck finds no way. */
export async function superLinear({ source, flags }) {
  for (const part of partsThatRepeat(source, flags)) {
    const { status, complexity, attack, error } = await check(part, flags, EFFORT);
    if (status === 'vulnerable') return `${complexity.summary} on ${attack.pattern}`;
    if (status !== 'safe') return `could not be checked: ${error.message ?? error.kind}`;
  }
  return undefined;
}

/** Alternatives only add up, and are much quicker to check one by one. Without a long repetition, time is linear. */
function partsThatRepeat(source, flags) {
  const { pattern } = parseRegExpLiteral(new RegExp(source, flags));
  let groupsBefore = 0;
  return pattern.alternatives.flatMap((part) => {
    let [repeats, refersBack, groups] = [false, false, 0];
    visitRegExpAST(part, {
      onQuantifierEnter: ({ max }) => (repeats ||= max > 10),
      onBackreferenceEnter: () => (refersBack = true),
      onCapturingGroupEnter: () => groups++,
    });
    // Empty groups keep the numbers that back references use.
    const padding = refersBack ? '()'.repeat(groupsBefore) : '';
    groupsBefore += groups;
    return repeats ? [padding + part.raw] : [];
  });
}
