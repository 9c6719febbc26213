import { portVariable } from '../../protocol/pairing/services.ts';
import type { ServiceStatus } from '../../protocol/stored/pairing-records.ts';
import { fenced } from '../../protocol/text.ts';
import { type PromptInput, section } from './parts.ts';

/** A paragraph for each service; `serves` is said of one that is up. */
export function serviceList(services: readonly ServiceStatus[], serves: string): string[] {
  return services.map(({ name, port, trouble }) => {
    const where = `localhost:${port} ($${portVariable(name)})`;
    if (!trouble) return `${name} ${serves} on ${where}.`;
    const output = trouble.output ? `It printed:\n\n${fenced(trouble.output)}` : 'It printed nothing.';
    return `${name} is meant for ${where}, but ${trouble.problem}. ${output}`;
  });
}

/** A resumed conversation hears of them again only when one is in trouble. */
export function servicesForArchitect({ state: { services }, cold }: PromptInput): string {
  if (!cold && !services.some(({ trouble }) => trouble)) return '';
  const use =
    'loopd runs these beside the work, and restarts them for the checks. The executor and the checks get the ports in ' +
    'those variables, and can leave screenshots for you in $LOOPD_ARTIFACTS. One may fail because it is not written yet.';
  return services.length ? section('Services', use, ...serviceList(services, 'is up')) : '';
}

export function servicesForExecutor({ state: { services } }: PromptInput): string {
  const use =
    'loopd runs these in the project, so start no second one on their ports, and write no port number into a file. It ' +
    'starts one again within ten seconds if it has ended, and before the checks. One that does not reload by itself ' +
    'still serves the code from before your step.';
  return services.length ? section('Services', use, ...serviceList(services, 'is up')) : '';
}
