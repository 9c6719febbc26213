// Loads one module and prints, for each `RegExp(` call in its text, the patterns that the call built (or null).
import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';

const [path] = process.argv.slice(2);
const url = pathToFileURL(path).href;
const lines = readFileSync(path, 'utf8').split('\n');
const callLines = lines.flatMap((line, index) => [...line.matchAll(/\bRegExp\(/g)].map(() => index + 1));
const built = callLines.map(() => null);

function record(pattern) {
  const caller = new Error().stack.split('\n')[3];
  const call = callLines.findIndex((line) => caller.includes(`${url}:${line}:`));
  if (call !== -1) built[call] = [...(built[call] ?? []), { source: pattern.source, flags: pattern.flags }];
  return pattern;
}

globalThis.RegExp = new Proxy(RegExp, {
  construct: (Original, values) => record(new Original(...values)),
  apply: (Original, _, values) => record(Original(...values)),
});
await import(url);
console.log(JSON.stringify(built));
