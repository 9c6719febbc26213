import { commandFor, type Place } from '../notebooks/paths.ts';
import { runCommand, runIsUp } from './run-status.ts';
import { isTicket } from './ticket.ts';

/** The command that gives it a daemon. */
export function startCommand(place: Place): string {
  return isTicket(place) ? runCommand(place.project) : commandFor(place, 'start');
}

export function takesEffectAtStart(place: Place, start = startCommand(place)): string {
  if (isTicket(place) && runIsUp(place.project)) return 'The run takes it from here.';
  return `No daemon is running; it takes effect at: ${start}`;
}
