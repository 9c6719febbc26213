import { commandFor } from '../../notebooks/paths.ts';
import { LoopdError } from '../../protocol/errors.ts';
import { holdOf } from '../../protocol/pairing/hold.ts';
import { hasUnread } from '../../protocol/pairing/mail.ts';
import { describeLanding } from '../../protocol/pairing/outcome.ts';
import { isLandable } from '../../protocol/pairing/state.ts';
import { isBlank, oneLine } from '../../protocol/text.ts';
import type { Site } from '../context.ts';
import { BriefGate } from '../gate.ts';
import { loadSettings } from '../settings.ts';
import { takeNotes } from '../steering.ts';

interface Flags {
  into?: string;
  squash?: boolean;
  pr?: boolean;
  message?: string;
}

/** Takes in what the user has written since completion, and refuses a pairing whose work is not what they last asked for. */
export async function refuseUnlessLandable({ pairing }: Site, { into, squash, pr, message }: Flags): Promise<void> {
  const { place, state } = pairing;
  const start = commandFor(place, 'start');
  if (pr && (squash || message !== undefined)) {
    throw new LoopdError(
      `--pr makes no commit, so it takes no ${squash ? '--squash' : '--message'}. Choose that where the request is merged.`,
    );
  }
  if (message !== undefined && isBlank(message)) throw new LoopdError('--message is empty. Give one, or leave it out.');
  if (state.landing) {
    if (into === undefined || `/${state.landing.into}`.endsWith(`/${into}`)) return;
    throw new LoopdError(
      `The pairing has landed already: ${describeLanding(state.landing)}. Take it from there with git.`,
    );
  }
  if (!isLandable(state)) {
    const how =
      holdOf(state)?.kind === 'completion' ? 'its completion awaits your approval' : oneLine(state.detail, 300);
    throw new LoopdError(
      `Only a complete pairing can land, and this one is not${how && ` (${how})`}. See: ${commandFor(place, 'status')}`,
    );
  }
  if (!state.worktree) {
    throw new LoopdError(
      `This pairing worked in your own tree, so its change is there already. Commit it with git; "${commandFor(place, 'diff')}" shows it.`,
    );
  }
  const gate = new BriefGate(pairing);
  takeNotes(pairing);
  await gate.pass();
  if (hasUnread(pairing.state) || gate.problems.length) {
    throw new LoopdError(
      `You have sent a note, edited the brief or rewound since it was complete, and the architect has not seen that. First run: ${start}`,
    );
  }
  if (!state.settings) throw new LoopdError(`loopd has not checked this pairing itself. First run: ${start}`);
  // The agents play no part here, and need not be installed any more.
  const { config, text } = await loadSettings(place, {}, state.settings, []);
  const { architect, executor, researcher, reviewer } = state.settings.config;
  const settings = { ...state.settings, text, config: { ...config, architect, executor, researcher, reviewer } };
  pairing.dispatch({ type: 'config', settings });
}
