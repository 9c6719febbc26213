import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseAst } from 'vitest/node';

const RECORDER = fileURLToPath(new URL('./record-patterns.mjs', import.meta.url));

/**
 * Every regular expression under these folders, as `{ file, line, source, flags }`. Literals come from the syntax
 * tree. `new RegExp(…)` is watched while `builtFile(file)` loads; one that loading does not reach has `code` instead.
 */
export function sourcePatterns(root, folders, builtFile) {
  const files = folders
    .flatMap((folder) => readdirSync(join(root, folder), { recursive: true }).map((name) => join(folder, name)))
    .filter((file) => /\.(ts|js|mjs)$/.test(file));
  return files.flatMap((file) => {
    const text = readFileSync(join(root, file), 'utf8');
    const nodes = [...walk(parseAst(text, { lang: file.endsWith('.ts') ? 'ts' : 'js' }))];
    const lineOf = (node) => text.slice(0, node.start).split('\n').length;
    const literals = nodes
      .filter((node) => node.regex)
      .map((node) => ({ file, line: lineOf(node), source: node.regex.pattern, flags: node.regex.flags }));
    const calls = nodes.filter((node) => node.callee?.name === 'RegExp');
    if (calls.length === 0) return literals;
    const seen = JSON.parse(execFileSync(process.execPath, [RECORDER, builtFile(file)], { encoding: 'utf8' }));
    const built = calls.flatMap((node, call) => {
      const place = { file, line: lineOf(node) };
      return (
        seen[call]?.map((pattern) => ({ ...place, ...pattern })) ?? { ...place, code: text.slice(node.start, node.end) }
      );
    });
    return [...literals, ...built];
  });
}

function* walk(node) {
  if (typeof node !== 'object' || node === null) return;
  yield node;
  for (const child of Object.values(node)) yield* walk(child);
}
