/** One thing that `loopd doctor` looked at. A `problem` keeps a run from working; a `warning` does not. */
export type Finding = { name: string; text: string } & (
  | { level: 'ok'; fix?: undefined }
  | { level: 'warning' | 'problem'; fix: string }
);

export const ok = (name: string, text: string): Finding => ({ name, level: 'ok', text });
export const warning = (name: string, text: string, fix: string): Finding => ({ name, level: 'warning', text, fix });
export const problem = (name: string, text: string, fix: string): Finding => ({ name, level: 'problem', text, fix });

/** loopd's own errors give the cause, then the way out in the sentences that follow. */
export function fromMessage(name: string, message: string, otherwise: string, make = problem): Finding {
  const [, cause, fix] = (!message.includes('\n') && /^(.+?)\. ([A-Z].*)/s.exec(message)) || [];
  return cause && fix ? make(name, cause, fix) : make(name, message, otherwise);
}
