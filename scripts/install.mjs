// Installs the dependencies when they are missing, as on a fresh clone and in the `prepare` step of a global install
// from git, where npm leaves the build tools out.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readJson, root, run } from './project.mjs';

const { dependencies, devDependencies } = readJson('package.json');
const { packages } = readJson('package-lock.json');
const isInstalled = (name) => {
  const folder = `node_modules/${name}`;
  const manifest = `${folder}/package.json`;
  return existsSync(join(root, manifest)) && readJson(manifest).version === packages[folder]?.version;
};
if (!Object.keys({ ...dependencies, ...devDependencies }).every(isInstalled)) {
  run('npm', ['ci', '--ignore-scripts', '--include=dev', '--global=false', '--dry-run=false', '--prefix', root]);
}
