import type { Config } from './schema.ts';
import { isTree, type Tree } from './tree.ts';

const MINUTE = 60_000;
const ROLE = { agent: 'external', sandbox: false, network: false, args: [], env: {} } satisfies Partial<
  Config['executor']
>;

/** What the schema makes of an empty config. It is spelt out so that reading a journal needs no schema library. */
const DEFAULTS: Config = {
  architect: { ...ROLE, context: 'resume' },
  executor: { ...ROLE, context: 'fresh' },
  researcher: { ...ROLE, context: 'fresh' },
  limits: {
    dispatches: 100,
    turns: 500,
    run_time: 720 * MINUTE,
    turn_time: 60 * MINUTE,
    check_time: 15 * MINUTE,
    misses: 6,
    outage: 720 * MINUTE,
    stalled_dispatches: 5,
    context_tokens: 120_000,
  },
  backoff: [0.5, 1, 2, 5, 10, 30].map((minutes) => minutes * MINUTE),
  final_audit: true,
  worktree: { copy: [] },
  research: {
    concurrency: 2,
    max_jobs: 20,
    max_passes: 2,
    domains: {},
    schedule: [],
    probe: {
      max_cycles: 8,
      convergence_energy_delta: 0.01,
      frontier_top_k: 5,
      min_support_score: 0.5,
      max_no_observation: 3,
      instruction_persist_path: '.loopd/probe-trail.json',
    },
  },
  approve: [],
  keep_awake: true,
  schedule: {},
};

/** A config from a journal, with the default of each key that its release did not have. */
export function withDefaults(stored: Tree): Config {
  return fill(DEFAULTS, stored) as Config;
}

function fill(defaults: Tree, given: Tree): Tree {
  const filled = { ...defaults, ...given };
  for (const [key, value] of Object.entries(given)) {
    const below = defaults[key];
    if (isTree(below) && isTree(value)) filled[key] = fill(below, value);
  }
  return filled;
}
