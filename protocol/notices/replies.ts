import { distance } from 'fastest-levenshtein';
import { parseTyped } from '../control.ts';
import type { Command } from '../pairing/events.ts';
import { isBlank, oneLine } from '../text.ts';
import { type Heard, readButton } from './ntfy-message.ts';

/** Which hold a message in the topic is meant for. In doubt it settles nothing. */

/** A pairing that has written to the topic, as it stood when the reply was sent. */
export interface Sender {
  key: string;
  pairing: string;
  project: string;
  /** Its notebook is on another machine, whose loopd answers for it. */
  isElsewhere: boolean;
  /** `wasShown`: the topic had it before the reply. */
  open?: { id: string; kind: string; recommendation?: string; wasShown: boolean };
  /** The keys under which it wrote before it was moved. */
  formerKeys?: string[];
  /** What the user can do for it, if it has no question open. */
  advice?: string;
}

export type Route =
  { kind: 'settle'; sender: Sender; command: Command } | { kind: 'refuse'; why: string } | { kind: 'ignore' };

const IGNORE: Route = { kind: 'ignore' };
const refuse = (why: string): Route => ({ kind: 'refuse', why });
const APPROVALS = ['dispatch', 'completion'];

/** `bystanders` are the names of other pairings that the user may mean. */
export function routeReply(reply: Heard, senders: readonly Sender[], bystanders: readonly string[] = []): Route {
  const text = reply.message.trim();
  const pressed = readButton(text);
  if (pressed) return routeButton(pressed, senders);
  const waiting = senders.filter(({ open }) => open?.wasShown && open.kind !== 'pause');
  const isOurs = waiting.some(({ isElsewhere }) => !isElsewhere);
  if (reply.title || reply.tags?.length) {
    return isOurs ? refuse("A message with a title or tags may be another program's. Send the text alone.") : IGNORE;
  }
  // ntfy turns a long text into a file, and writes "triggered" for an empty one.
  if (reply.attachment) return refuse('It came as a file. Send plain text of up to 4,000 bytes.');
  if (isBlank(text) || text === 'triggered') return refuse('It is empty.');

  const [opening = '', word = '', mark] = /^([^\s:,]+)(\s?[:,])?/.exec(text) ?? [];
  const named = senders.filter((sender) => namesOf(sender).includes(word.toLowerCase()));
  // "csv files need quotes" is all of the answer, if nobody else could be meant.
  const isOnlyOne = waiting.length === 1 && named.includes(waiting[0] as Sender);
  const rest = text.slice(opening.length).trim();
  const isAddressed = named.length > 0 && (mark !== undefined || !isOnlyOne || !rest || verbIn(rest) !== undefined);
  const body = isAddressed ? rest : text;
  const typed = verbIn(body);
  const silent = [...bystanders, ...senders.filter((each) => !waiting.includes(each)).map(({ pairing }) => pairing)];
  const isForAnother =
    !isAddressed && mark?.endsWith(':') && !typed && silent.some((name) => isLike(word.toLowerCase(), name));
  if (isForAnother) return refuse(nothingOpen(word, [], waiting));
  const among = isAddressed ? named : senders;
  // "Approve it" must not become the answer to another pairing's question.
  const kinds = ['question', ...(/^(approve|reject)/i.test(body) ? APPROVALS : [])];
  const fitting = among.filter((each) => waiting.includes(each) && kinds.includes(each.open?.kind ?? ''));

  const [sender] = fitting;
  const isUnclear = fitting.length === 1 && sender?.open?.kind !== 'question' && !typed;
  if (!sender?.open || isUnclear) return refuse(nothingOpen(isAddressed ? word : undefined, among, waiting));
  if (fitting.every(({ isElsewhere }) => isElsewhere)) return IGNORE;
  if (fitting.length > 1) {
    const labels = fitting.map((each) => `"${labelOf(each, fitting)}:"`);
    return refuse(`Which pairing is it for? Several were waiting. Send it again, starting with ${labels.join(' or ')}`);
  }
  const hold = sender.open.id;
  if (typed && sender.open.kind !== 'question') return { kind: 'settle', sender, command: { ...typed, hold } };
  if (/^(stop|pause|resume)[.!]?$/i.test(body)) {
    return refuse(
      `That word steers nothing here, and as an answer it would have ${sender.pairing} go on. If it is your answer, send "answer: ${body}"`,
    );
  }
  const answer = body.replace(/^answer:/i, '').trim();
  return isBlank(answer)
    ? refuse('There is no answer after the name.')
    : { kind: 'settle', sender, command: { verb: 'answer', hold, text: answer } };
}

/** The name, or a slip of the thumb from it. */
const isLike = (word: string, name: string) => distance(word, name) <= (name.length > 3 ? 1 : 0);

function routeButton(
  { button, pairing, key, hold }: NonNullable<ReturnType<typeof readButton>>,
  senders: readonly Sender[],
): Route {
  const sender = senders.find((each) => each.key === key || each.formerKeys?.includes(key));
  if (sender?.isElsewhere) return IGNORE;
  if (sender?.open?.id !== hold) {
    const now = sender?.open ? 'Something newer waits for you, in a message of its own.' : (sender?.advice ?? '');
    return refuse(`That button is out of date: what ${pairing} asked there is not open any more. ${now}`);
  }
  if (button !== 'recommended') {
    return { kind: 'settle', sender, command: { verb: button === 'reject' ? 'reject' : 'approve', hold, text: '' } };
  }
  const text = sender.open.recommendation;
  return text
    ? { kind: 'settle', sender, command: { verb: 'answer', hold, text } }
    : refuse('It has no recommendation.');
}

/** `approve` and `reject: why`, as in the daemon's terminal. */
function verbIn(text: string): Pick<Command, 'verb' | 'text'> | undefined {
  const typed = parseTyped(text.replace(/^(\w+)[.!]$/, '$1'));
  return typed?.kind === 'hold' && typed.verb !== 'answer' ? { verb: typed.verb, text: typed.text } : undefined;
}

/** From the shortest to the one that no other has. */
function namesOf({ pairing, project, key }: Sender): string[] {
  return [pairing, `${project}/${pairing}`, `${pairing}@${key}`].map((name) => name.toLowerCase());
}

function labelOf(sender: Sender, among: readonly Sender[]): string | undefined {
  return namesOf(sender).find((name) => among.every((other) => other === sender || !namesOf(other).includes(name)));
}

function nothingOpen(name: string | undefined, among: readonly Sender[], waiting: readonly Sender[]): string {
  const why = `${name ? `${oneLine(name, 100)} had no question open` : 'No question was open'} when you sent it.`;
  if (among.some(({ open }) => APPROVALS.includes(open?.kind ?? ''))) {
    return `${why} For the approval, use its buttons, or send "approve" or "reject: why".`;
  }
  const advice = among.flatMap((each) => each.advice ?? []);
  if (advice.length === 1) return `${why} ${advice[0]}`;
  const asking = waiting.filter(({ open }) => open?.kind === 'question');
  const labels = asking.map((each) => `"${labelOf(each, asking)}:"`);
  return labels.length ? `${why} For one that is open, start with ${labels.join(' or ')}` : why;
}
