import type * as acp from '@agentclientprotocol/sdk';
import type { TurnRequest } from '../adapter.ts';
import type { Report } from '../report.ts';
import { nearestEffort } from './nearest-effort.ts';

/** Sets the role's `model` and `effort` among the options that the session offers. */
export async function chooseOptions(
  agent: acp.ClientContext,
  sessionId: string,
  offered: acp.NewSessionResponse['configOptions'],
  { role, config }: TurnRequest,
  report: Report,
): Promise<void> {
  const set = (configId: string, value: string) =>
    agent.request<acp.SetSessionConfigOptionResponse>('session/set_config_option', { sessionId, configId, value });
  let options = offered;
  if (config.model) {
    const configId = options?.find(({ category }) => category === 'model')?.id;
    if (!configId) throw new Error('it offers no choice of model. Remove `model` and pass its own flag in `args`');
    // Each model has levels of its own.
    options = (await set(configId, config.model))?.configOptions ?? options;
  }
  if (!config.effort) return;
  const option = options?.find(({ category }) => category === 'thought_level');
  const choices = option?.type === 'select' ? option.options.flatMap((it) => ('group' in it ? it.options : it)) : [];
  const level = nearestEffort(
    config.effort,
    choices.map(({ value }) => value),
  );
  if (option && level) await set(option.id, level);
  else report.warn('setup', `${role}.effort has no effect: its agent offers no levels of effort for this model.`);
}
