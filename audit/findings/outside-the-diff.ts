import { quotedList } from '../../protocol/quote.ts';
import type { ServiceStatus, Surroundings } from '../../protocol/stored/pairing-records.ts';
import { type Finding, flag } from './finding.ts';

/** What happened in a step that no checkpoint shows. */
export function outsideTheDiff(denied: readonly string[], surroundings: Surroundings | undefined): Finding[] {
  const { mainCheckout = [], unfinished } = surroundings ?? {};
  const findings: Finding[] = [];
  if (denied.length) {
    const text = `The executor's CLI denied tool calls: ${quotedList([...new Set(denied)], 5)}.`;
    findings.push(flag('denied-tool-calls', text));
  }
  if (unfinished) findings.push(flag('cannot-commit', `This step cannot be committed, as ${unfinished}.`));
  if (mainCheckout.length) {
    const text =
      `Changed in the main checkout, outside the worktree, so not on the branch: ${quotedList(mainCheckout)}. ` +
      "This may be the user's own work, and nothing was reverted.";
    findings.push(flag('changed-main-checkout', text));
  }
  return findings;
}

export function servicesDown(services: readonly ServiceStatus[] = []): Finding[] {
  return services.flatMap(({ name, trouble }) =>
    trouble ? flag('service-down', `The service ${name} ${trouble.problem}.`) : [],
  );
}
