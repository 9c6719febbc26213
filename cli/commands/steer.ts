import * as steering from '../../client/steering.ts';
import { locateExisting, locateProject } from '../../notebooks/paths.ts';
import type { ControlWord } from '../../protocol/control.ts';
import type { Verb } from '../../protocol/pairing/hold.ts';
import { printable } from '../../protocol/text.ts';
import { namedPairing } from '../places.ts';
import { print } from '../terminal/style.ts';

interface Flags {
  notebook?: string;
  hold?: string;
  now?: boolean;
}

export async function control(
  word: ControlWord,
  project: string,
  pairing: string | undefined,
  words: string[],
  flags: Flags,
) {
  const place = namedPairing(project, pairing, flags.notebook);
  if (!place)
    return print(await (await import('../../client/run-steering.ts')).controlRun(locateProject(project), word));
  const note = words.length ? words.join(' ') : undefined;
  print(await steering.control(place, word, note));
}

export async function say(project: string, pairing: string, words: string[], flags: Flags) {
  print(printable(await steering.say(locateExisting(project, pairing, flags.notebook), words.join(' '), flags)));
}

export async function settleHold(verb: Verb, project: string, pairing: string, words: string[], flags: Flags) {
  const send = (await import('../../client/holds.ts'))[verb];
  print(printable(await send(locateExisting(project, pairing, flags.notebook), words.join(' '), { hold: flags.hold })));
}
