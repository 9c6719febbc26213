import { createHash } from 'node:crypto';

/** `npm run soak` tries every case. Any other run tries a sample, which CRASH_SEED picks. */
export const IS_SOAK = Boolean(process.env.SOAK);
export const SEED = process.env.CRASH_SEED ?? process.env.SOAK_SEED ?? '1';

/** A whole number below `limit`, which depends on the seed and the label alone. */
export function seeded(label, limit) {
  return createHash('sha256').update(`${SEED}/${label}`).digest().readUInt32BE() % limit;
}

/** `size` of the numbers 1 to `total`, one from each equal stretch so that no phase is left out. A soak gets them all. */
export function sample(what, total, size) {
  const count = IS_SOAK ? total : Math.min(size, total);
  const edge = (index) => Math.floor((index * total) / count);
  const chosen = Array.from(
    { length: count },
    (_, index) => 1 + edge(index) + seeded(`${what}/${index}`, edge(index + 1) - edge(index)),
  );
  console.log(`${what}: ${count === total ? `all ${total}` : `${chosen.join(' ')} of ${total}`}, CRASH_SEED=${SEED}`);
  return chosen;
}
