import { isDeepStrictEqual } from 'node:util';
import type { ServiceStatus } from '../stored/pairing-records.ts';
import type { EventOf } from './events.ts';
import type { StateUpdate } from './update.ts';

export const portVariable = (name: string) => `LOOPD_PORT_${name.toUpperCase()}`;

/** Empty for one that is up. */
export function describeTrouble({ name, trouble }: ServiceStatus): string {
  if (!trouble) return '';
  return `The service ${name} ${trouble.problem}. ${trouble.output ? `It printed:\n${trouble.output}` : 'It printed nothing.'}`;
}

/** The log gets each change, and not each of the restarts that follow the work. */
export function onServices(update: StateUpdate, { services }: EventOf<'services'>): void {
  const before = update.state.services;
  if (isDeepStrictEqual(before, services)) return;
  update.record({ type: 'services', services });
  for (const { name, port, trouble } of services) {
    const earlier = before.find((service) => service.name === name);
    if (trouble && trouble.problem !== earlier?.trouble?.problem) {
      const last = trouble.output.split('\n').slice(-3).join(' ');
      update.log(
        'loopd',
        'warning',
        `the service ${name} ${trouble.problem} - see turns/services/${name}.log${last && `: ${last}`}`,
      );
    } else if (!trouble && (earlier?.port !== port || earlier.trouble)) {
      update.log('loopd', 'service', `${name} is up on port ${port}`);
    }
  }
}

export function onServiceDied(update: StateUpdate, { service }: EventOf<'service-died'>): void {
  const title = `The service ${service.name} died while it was up, perhaps of a fault in the work`;
  update.log('loopd', 'service', `${service.name} ${service.trouble?.problem}, and is started again`);
  if (!update.state.mail.some((mail) => mail.title === title)) update.mail('notice', title, describeTrouble(service));
}

/** Those that were up have ended with the last daemon. */
export function forgetServices(update: StateUpdate): void {
  const { services } = update.state;
  const down = services.filter(({ trouble }) => trouble);
  if (down.length < services.length) update.record({ type: 'services', services: down });
}
