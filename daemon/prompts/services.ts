import { portVariable } from '../../protocol/pairing/services.ts';
import type { ServiceStatus } from '../../protocol/stored/pairing-records.ts';
import { fenced } from '../../protocol/text.ts';

/** A paragraph for each service; `serves` is said of one that is up. */
export function serviceList(services: readonly ServiceStatus[], serves: string): string[] {
  return services.map(({ name, port, trouble }) => {
    const where = `localhost:${port} ($${portVariable(name)})`;
    if (!trouble) return `${name} ${serves} on ${where}.`;
    const output = trouble.output ? `It printed:\n\n${fenced(trouble.output)}` : 'It printed nothing.';
    return `${name} is meant for ${where}, but ${trouble.problem}. ${output}`;
  });
}
