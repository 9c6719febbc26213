import { join } from 'node:path';
import { checkReportsSpend } from '../../agents/catalog.ts';
import { inspectAgent } from '../../agents/inspect.ts';
import { baselineTrouble } from '../../audit/checks/trouble.ts';
import type { Repository } from '../../git/repository.ts';
import { throwIfCancelled } from '../../git/scope.ts';
import { uncommittedPaths } from '../../git/trial.ts';
import { readUserText } from '../../notebooks/user-text.ts';
import { withDefaultChecks } from '../../protocol/brief/default-checks.ts';
import { MAX_BRIEF_BYTES, parseBrief } from '../../protocol/brief/parse.ts';
import { inline } from '../../protocol/checks.ts';
import type { Config } from '../../protocol/config/schema.ts';
import { formatDuration } from '../../protocol/duration.ts';
import { LoopdError } from '../../protocol/errors.ts';
import { isComplete } from '../../protocol/pairing/state-file.ts';
import { lineupOf } from '../../protocol/policy/lineup.ts';
import { quoted } from '../../protocol/quote.ts';
import type { RunOrders } from '../../protocol/stored/backlog.ts';
import { plural } from '../../protocol/text.ts';
import { checkChannels } from '../notices/send.ts';
import { loadSettings } from '../settings.ts';
import type { Card } from './board.ts';
import { checkInFreshCheckout } from './fresh-checkout.ts';
import type { RunBook } from './open.ts';
import { firstCommit } from './orders.ts';

/** What would cost the whole night is tried while the user is still there. It calls no model. */

/** The user is waiting, and a check that has run this long can evidently start. */
const LONGEST_CHECK_MS = 60_000;

interface Ticket extends Card {
  config: Config;
}

export async function preflight(
  book: RunBook,
  repository: Repository,
  orders: RunOrders,
  open: readonly Card[],
  signal: AbortSignal,
): Promise<void> {
  const tickets: Ticket[] = [];
  for (const card of open.filter(({ problem, file }) => !problem && !isComplete(file))) {
    try {
      const { config } = await loadSettings(card.place, { config: orders.config }, card.state.settings);
      checkReportsSpend(config, orders);
      checkChannels(config);
      tickets.push({ ...card, config });
    } catch (error) {
      throw error instanceof LoopdError ? refusal(`the ticket ${card.name} cannot start: ${error.message}`) : error;
    }
  }
  await checkLogins(book, tickets);
  const first = tickets.find(({ state }) => !state.worktree);
  if (!first) return;
  const left = (await uncommittedPaths(repository)).length;
  if (left)
    book.log(
      'warning',
      `tickets start from a commit, so your uncommitted work in ${plural(left, 'path')} is in none of them`,
    );
  await tryCheckout(book, repository, first, await firstCommit(repository, orders), signal);
}

const refusal = (cause: string) => new LoopdError(`No run was started, as ${cause}`);

function agentsOf(tickets: readonly Ticket[]) {
  return tickets.flatMap(({ name, config }) =>
    (['architect', 'executor', 'reviewer'] as const).flatMap((role) => {
      const own = config[role];
      return own ? lineupOf(own).map((candidate) => ({ ticket: name, role, ...candidate })) : [];
    }),
  );
}

async function checkLogins(book: RunBook, tickets: readonly Ticket[]): Promise<void> {
  const asked = new Set<string>();
  for (const { ticket, role, config, identity } of agentsOf(tickets)) {
    const key = JSON.stringify([config.agent, config.command, config.env]);
    if (asked.has(key)) continue;
    asked.add(key);
    const { version, login, fix } = await inspectAgent(config, book.project);
    throwIfCancelled();
    const who = `${config.agent}, ${identity.fallback ? 'a fallback of ' : ''}the ${role} of ${ticket},`;
    if (login === 'no') throw refusal(`${who} is not logged in. ${fix}, then run again.`);
    if (!version && fix) book.log('warning', `${who} does not tell its version, so its login could not be checked`);
  }
}

async function tryCheckout(book: RunBook, repository: Repository, ticket: Ticket, commit: string, signal: AbortSignal) {
  const { name, place, config } = ticket;
  const { setup } = config.worktree;
  const written = readUserText(join(place.dir, 'brief.md'), MAX_BRIEF_BYTES)?.text;
  const { checks } = withDefaultChecks(parseBrief(written ?? '').brief, config.checks?.default);
  if (!setup && checks.length === 0) return;
  const what = [setup && 'worktree.setup', checks.length && `the checks of ${name}`].filter(Boolean).join(' and ');
  book.log('checks', `trying ${what} in a fresh checkout`);
  const timeoutMs = Math.min(config.limits.check_time, LONGEST_CHECK_MS);
  const run = { place, config, commit, checks, baseline: null, output: 'first-checks', timeoutMs };
  const checked = await checkInFreshCheckout(book, repository, run, signal);
  if ('setup' in checked) {
    const { how, output } = checked.setup;
    throw refusal(
      `worktree.setup ${how} in a fresh checkout. Mend it, then run again.\n$ ${setup}\n${output}`.trimEnd(),
    );
  }
  for (const text of checked.troubles) book.log('warning', text);
  for (const result of checked.results) {
    const check = `the check ${quoted(inline(result.command), 80)}`;
    const text =
      result.timedOut && timeoutMs < config.limits.check_time
        ? `${check} starts, but was not waited for beyond ${formatDuration(timeoutMs)}. Make sure that it ends by itself`
        : (baselineTrouble(result, { timeoutMs, inWorktree: true }) ?? (!setup && lacksPackages(check, result.output)));
    if (text && !result.passed) book.log('warning', `${name}: ${text}`);
  }
}

const MISSING_PACKAGE = /(?:Cannot find (?:module|package)|No module named) '([@\w][^'\n]{0,100})'/;

function lacksPackages(check: string, output: string): string | undefined {
  const name = MISSING_PACKAGE.exec(output)?.[1];
  return (
    name &&
    `${check} cannot find the package ${quoted(name)}. A new worktree has no node_modules or other installed packages: install them with worktree.setup`
  );
}
