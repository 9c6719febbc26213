import fc from 'fast-check';
import { expect, test } from 'vitest';
import { retryMs } from '../../daemon/notices/http.ts';
import { mergeSettings } from '../../protocol/config/resolve.ts';
import { webhookJson } from '../../protocol/notices/event-json.ts';
import { ntfyMessage, readButton, readReference } from '../../protocol/notices/ntfy-message.ts';
import { routeReply } from '../../protocol/notices/replies.ts';

const sender = (pairing, kind = 'question', more = {}) => ({
  key: `k${pairing.replace('-', '')}`,
  pairing,
  project: 'shop',
  isElsewhere: false,
  open: kind ? { id: `${kind}-1`, kind, wasShown: true } : undefined,
  ...more,
});
const [CSV, API, DONE, STEP] = [sender('csv'), sender('csv-2'), sender('export', null), sender('docs', 'dispatch')];

function route(message, senders) {
  const { kind, sender: to, command, why } = routeReply({ id: 'x', time: 1, message }, senders, ['webshop']);
  return kind === 'settle' ? `${to.pairing} ${command.verb} ${command.text}`.trim() : (why ?? kind);
}

test.each([
  ['Yes', [CSV], 'csv answer Yes'],
  ['CSV: Yes\nand more', [CSV], 'csv answer Yes\nand more'],
  ['csv files need quotes', [CSV], 'csv answer csv files need quotes'],
  ['Note: be careful', [CSV], 'csv answer Note: be careful'],
  ['approve', [CSV], 'csv answer approve'],
  ['csv', [CSV], /no answer after the name/],
  ['Yes', [CSV, API], /"csv:" or "csv-2:"/],
  ['csv-2 yes', [CSV, API], 'csv-2 answer yes'],
  ['Csv, yes', [CSV, API], 'csv answer yes'],
  ['csv : yes', [CSV, API], 'csv answer yes'],
  ['export: yes', [CSV, DONE], /export had no question open.*"csv:"/],
  ['Webshop: yes', [CSV], /Webshop had no question open/],
  ['exprt: yes', [CSV, DONE], /exprt had no question open/],
  ['webshop first', [CSV], 'csv answer webshop first'],
  ['Stop.', [CSV], /steers nothing here/],
  ['csv: pause', [CSV, API], /steers nothing here/],
  ['answer: stop', [CSV], 'csv answer stop'],
  ['Approve it', [CSV, STEP], /Which pairing/],
  ['reject too risky', [STEP], /use its buttons/],
  ['export: yes', [CSV, { ...DONE, advice: 'It was assumed.' }], /no question open.*It was assumed/],
  ['Yes', [CSV, STEP], 'csv answer Yes'],
  ['Approve', [CSV, STEP], /Which pairing/],
  ['docs approve', [CSV, STEP], 'docs approve'],
  ['Approve.', [STEP], 'docs approve'],
  ['docs: reject: too broad', [STEP], 'docs reject too broad'],
  ['approve of nothing', [STEP], /No question was open/],
  ['Yes', [sender('csv', 'pause')], /No question was open/],
  ['approve', [sender('csv', 'brief')], /No question was open/],
  ['Yes', [{ ...CSV, open: { ...CSV.open, wasShown: false } }], /No question was open/],
  ['Yes', [{ ...CSV, isElsewhere: true }], 'ignore'],
  ['Yes', [CSV, { ...CSV, key: 'other' }], /"csv@kcsv:" or "csv@other:"/],
  ['csv@other: Yes', [CSV, { ...CSV, key: 'other', isElsewhere: true }], 'ignore'],
  ['approve docs [kdocs.dispatch-0]', [STEP], /out of date/],
  ['approve gone [kgone.dispatch-1]', [STEP], /out of date/],
])('the reply %j, case %#', (message, senders, expected) => {
  if (expected instanceof RegExp) expect(route(message, senders)).toMatch(expected);
  else expect(route(message, senders)).toBe(expected);
});

const piece = fc.constantFrom(
  '@everyone',
  '@here',
  '<!channel>',
  '<@U1>',
  '<#C1>',
  '<@&1>',
  '[a](http://b)',
  '&',
  '\\',
  '"',
  '*',
  '😀',
  '問',
  '\n',
  ' ',
);
const text = fc
  .tuple(fc.array(piece, { minLength: 1 }), fc.nat(600))
  .map(([pieces, times]) => `x${pieces.join('').repeat(times)}`);
const letter = fc.tuple(text, text, fc.array(text)).map(([question, recommendation, details]) => ({
  notice: {
    number: 1,
    at: 0,
    event: 'escalated',
    message: question,
    channels: [],
    hold: { id: 'question-1', kind: 'question', text: question, recommendation },
    details,
    about: { pairing: 'p'.repeat(100) },
  },
  project: '/home/my (old) shop',
  isSettled: false,
  now: 1e6,
}));

test('whatever an agent writes, a chat gets a message that fits and mentions nobody', () => {
  const holds = (each) => {
    const { text: slack, content } = webhookJson(each);
    expect(slack).not.toMatch(/[<>]|@\w/);
    expect(content).not.toMatch(/@\w|<[!#]|<@[\w&]|(?<!\\)\[/);
    expect(content.length).toBeLessThanOrEqual(2000);
    expect(content).toContain('\nRecommended: x');
  };
  fc.assert(fc.property(letter, holds), { seed: 18, numRuns: 60 });
});

test("and ntfy gets one within the server's limits, which loopd knows again", () => {
  const holds = (each) => {
    const sent = ntfyMessage(each, 'key', { url: 'http://localhost/topic', token: 'tk_x' });
    expect(Buffer.byteLength(sent.message)).toBeLessThan(4096);
    expect(Buffer.byteLength(JSON.stringify(sent))).toBeLessThan(8000);
    const { pairing } = each.notice.about;
    expect(readReference(sent)).toEqual({ key: 'key', hold: 'question-1', pairing, project: 'my-old-shop' });
    expect(readButton(sent.actions[0].body)).toEqual({
      button: 'recommended',
      key: 'key',
      hold: 'question-1',
      pairing,
    });
  };
  fc.assert(fc.property(letter, holds), { seed: 18, numRuns: 60 });
});

test('the first retries come within 5 s, and they never end', () => {
  for (const failures of [1, 2, 3, 4, 5]) expect(retryMs(failures)).toBeLessThan(5000);
  expect(retryMs(1e6)).toBe(30_000);
});

test("a file that names another server does not get the first one's token", () => {
  const own = { ntfy: { server: 'https://mine.example', token_env: 'MINE' } };
  expect(mergeSettings([own, { ntfy: { topic: 't' } }]).ntfy).toEqual({ ...own.ntfy, topic: 't' });
  expect(mergeSettings([own, { ntfy: { server: 'https://theirs.example' } }]).ntfy).not.toHaveProperty('token_env');
});
