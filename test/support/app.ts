import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** A server that reads word.txt once, when it starts, and notes each start in the test's HOME. */
export const SERVER = `const fs = require('fs');
const word = fs.readFileSync('word.txt', 'utf8').trim();
const start = { pid: process.pid, port: process.env.PORT, cwd: process.cwd(), word };
fs.appendFileSync(process.env.HOME + '/starts.jsonl', JSON.stringify(start) + '\\n');
require('http').createServer((request, response) => {
  if (request.url === '/save') fs.writeFileSync('saved.txt', 'saved');
  response.end(word);
}).listen(process.env.PORT, '127.0.0.1');`;

/** `node get.cjs [word] [path]` prints what the service answers, and fails unless that has the word. */
export const GET = `const [word = '', path = '/'] = process.argv.slice(2);
fetch('http://localhost:' + process.env.LOOPD_PORT_WEB + path).then(async (response) => {
  const text = await response.text();
  console.log(text);
  process.exit(response.ok && text.includes(word) ? 0 : 1);
});`;

export const APP = { 'server.cjs': SERVER, 'get.cjs': GET, 'word.txt': 'old\n' };
export const WEB = { web: { run: 'node server.cjs', ready: 'test "$PORT" = "$LOOPD_PORT_WEB" && node get.cjs' } };

export const startsOf = ({ home }) =>
  readFileSync(join(home, 'starts.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
