/** What the user has typed and not sent. It is kept for as long as the tab lives, so a reload loses nothing. */
export interface Unsent {
  /** The hold that `fields` were typed for, and its text at that time. */
  hold?: { id: string; text: string };
  fields: Record<string, string>;
  /** What was typed for holds that have gone. */
  orphans: string[];
}

export function unsentStore(pairing: string) {
  const key = `unsent:${pairing}`;
  const unsent: Unsent = JSON.parse(sessionStorage.getItem(key) ?? '{"fields":{},"orphans":[]}');
  return { unsent, save: () => sessionStorage.setItem(key, JSON.stringify(unsent)) };
}
