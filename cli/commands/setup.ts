import { join, resolve } from 'node:path';
import { initNotebook } from '../../bootstrap/init.ts';
import { installSkills, skillFolders } from '../../bootstrap/skills.ts';
import { doctrine } from '../../daemon/prompts/parts.ts';
import { commandFor, locate } from '../../notebooks/paths.ts';
import { print } from '../terminal/style.ts';

export function init(project: string, pairing: string, notebook: string | undefined): void {
  const place = locate(project, pairing, notebook);
  const created = initNotebook(place);
  if (!created.includes('brief.md')) {
    print(`${place.dir} exists${created.length ? `; added ${created.join(', ')}` : ', and was left as it is'}.`);
  } else {
    print(`Created ${place.dir}`);
    print(`Write the goal and the success criteria in ${join(place.dir, 'brief.md')}`);
    print(`or have them drafted from your notes: ${commandFor(place, 'draft', 'NOTES-FILE')}`);
  }
  print(`Then: ${commandFor(place, 'start')}`);
}

export function skills({ dir, force = false }: { dir?: string; force?: boolean }): void {
  for (const path of installSkills(dir ? [resolve(dir)] : skillFolders(), doctrine, force)) print(`Installed ${path}`);
  print('Make a plan with your agent, and tell it to hand that to loopd.');
  print('Or start a pairing with --architect external or --executor external, and ask your agent to play that role.');
}

export async function schema(): Promise<void> {
  const { editorSchema } = await import('../editor-schema.ts');
  print(JSON.stringify(editorSchema(), null, 2));
}
