// Builds dist/, unless both the sources and dist/ are byte for byte what the last build read and wrote.
import './install.mjs';
import { createHash } from 'node:crypto';
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { readJson, root, run } from './project.mjs';

const STAMP = join(root, 'node_modules/.cache/loopd-build');
// Anything else counts as a source, so that a new folder cannot be forgotten here.
const NOT_SOURCES = /^(\..*|node_modules|dist|test|bench|docs|.*\.md|.*\.tgz)$/;

/** A digest of the names, modes and contents of these files and folders. */
function fingerprint(paths) {
  const hash = createHash('sha256');
  const add = (path) => {
    const stat = statSync(join(root, path), { throwIfNoEntry: false });
    hash.update(JSON.stringify([path, stat?.mode, stat?.isFile() && stat.size]));
    if (stat?.isFile()) hash.update(readFileSync(join(root, path)));
    if (stat?.isDirectory()) for (const name of readdirSync(join(root, path)).sort()) add(join(path, name));
  };
  for (const path of paths.toSorted()) add(path);
  return hash.digest('hex');
}

function build() {
  rmSync(join(root, 'dist'), { recursive: true, force: true });
  const tsc = join(root, 'node_modules/.bin/tsc');
  run(tsc, []);
  // The pages take their types from the server, so checking them reads all of it again. `npm run typecheck` does that.
  run(tsc, ['-p', 'tsconfig.page.json', '--noCheck', '--noResolve']);
  // Prompts, templates and page assets lie beside the code that reads them.
  for (const folder of readJson('tsconfig.json').include.filter((entry) => !entry.endsWith('.ts'))) {
    if (!existsSync(join(root, folder))) continue;
    cpSync(join(root, folder), join(root, 'dist', folder), {
      recursive: true,
      filter: (path) => !path.endsWith('.ts'),
    });
  }
  chmodSync(join(root, 'dist/main.js'), 0o755);
  // Links made by `npm link`, and scripts, may name the executable by this path.
  writeFileSync(join(root, 'dist/cli/main.js'), "#!/usr/bin/env node\nimport '../main.js';\n", { mode: 0o755 });
}

const ofSources = () => fingerprint(readdirSync(root).filter((name) => !NOT_SOURCES.test(name)));
const sources = ofSources();
const stamp = () => `${sources} ${fingerprint(['dist'])}`;
if (!existsSync(STAMP) || readFileSync(STAMP, 'utf8') !== stamp()) {
  build();
  mkdirSync(dirname(STAMP), { recursive: true });
  // A file that was saved during the build may or may not be in it.
  writeFileSync(STAMP, ofSources() === sources ? stamp() : '');
}
