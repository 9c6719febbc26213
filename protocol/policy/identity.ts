import type { AgentIdentity } from '../stored/values.ts';

/** Such as `codex gpt-6, fallback 1`. */
export function describeIdentity({ name, model, fallback }: Omit<AgentIdentity, 'key'>): string {
  return `${name}${model ? ` ${model}` : ''}${fallback ? `, fallback ${fallback}` : ''}`;
}
