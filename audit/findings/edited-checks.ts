import { quoted } from '../../protocol/quote.ts';
import { jsonObject, type Reached, type ReadFile, reachOf } from '../checks/reach.ts';
import { quotedCommand } from '../checks/wording.ts';
import { markedLines, type PatchedChange, pathsOf } from '../diff/changes.ts';
import { type Finding, flag, remark } from './finding.ts';
import { ASSERTION, isTestFile } from './test-syntax.ts';

export interface Versions {
  before: ReadFile;
  after: ReadFile;
}

const TEST_CONFIG =
  /^(?:(?:vitest|jest|playwright|cypress|karma|ava|wdio)\.(?:config|conf|workspace)\..+|\.mocharc.*|\.?pytest\.(?:ini|toml)|tox\.ini|noxfile\.py|phpunit\.xml.*|\.rspec|nextest\.toml|\.coveragerc|\.nycrc.*|\.c8rc.*)$/;
const TOOL_CONFIGS: [tool: RegExp, file: RegExp][] = [
  [/\btsc\b/, /^tsconfig.*\.json$/],
  [/\beslint\b/, /^(?:\.eslint(?:rc.*|ignore)|eslint\.config\..+)$/],
  [/\bbiome\b/, /^biome\.jsonc?$/],
  [/\bruff\b/, /^\.?ruff\.toml$/],
  [/\bmypy\b/, /^\.?mypy\.ini$/],
  [/\bflake8\b/, /^\.flake8$/],
  [/\bgolangci-lint\b/, /^\.golangci\..+$/],
  [/\brubocop\b/, /^\.rubocop\.yml$/],
];
/** Files with other work too, and the lines in them that decide which tests run. */
const SWITCHES: [file: RegExp, line: RegExp][] = [
  [/^conftest\.py$/, /collect_ignore|pytest_(?:collection_modifyitems|ignore_collect|runtest_|sessionfinish)/],
  [/^Cargo\.toml$/, /^\s*(?:test|doctest|autotests|harness)\s*=\s*false/],
  [/^pom\.xml$/, /skipTests|maven\.test\.skip|testFailureIgnore|<exclude>[^<]*Test/],
  [/^build\.gradle(?:\.kts)?$/, /ignoreFailures|excludeTestsMatching|test\.enabled|exclude.*Test/],
  [/^vite\.config\./, /\b(?:passWithNoTests|testNamePattern)\b|\b(?:in|ex)clude\b.*(?:test|spec)/],
  [/^\.npmrc$/, /script-shell/],
];
const NARROWS = /exclude|ignore|skip|deselect|passWithNoTests|testNamePattern|grep|\s-k\s|--co\b|--collect-only/i;
const HARNESS =
  /(?:^|[/._-])(?:tests?|checks?|specs?|verify|validate|lint|ci|smoke|e2e|grade|gradlew|mvnw)(?:[/._-]|$)|runtests/i;
const CANNOT_FAIL = /^\s*(?:(?:true|:|exit 0)\s*|echo\b[^&|;]*)?$|(?:\|\||;)\s*(?:true|:|exit 0)\s*$/;
const MOST_CONFIGS = 40;

/** Edits to what the checks run: their scripts, make targets, and the settings of the test tools. */
export async function editedChecks(
  commands: readonly string[],
  changes: readonly PatchedChange[],
  versions: Versions,
): Promise<Finding[]> {
  const byPath = new Map(changes.flatMap((change) => pathsOf(change).map((path) => [path, change] as const)));
  const findings = new Map<string, Finding>();
  let reached = '';
  for (const command of commands) {
    const [before, after] = await Promise.all([reachOf(command, versions.before), reachOf(command, versions.after)]);
    reached += [...before.commands, ...after.commands, ''].join('\n');
    for (const [key, part] of new Map([...after.parts, ...before.parts])) {
      const change = byPath.get(part.path);
      if (!change || findings.has(key)) continue;
      const finding =
        part.kind === 'file'
          ? judgeFile(command, change, part.path)
          : await judgeScript(command, part, before.parts.get(key)?.body, after.parts.get(key)?.body, versions);
      if (finding) findings.set(key, finding);
    }
  }
  let configs = 0;
  for (const change of changes) {
    if (/(?:^|\/)(?:node_modules|fixtures?|testdata)\//.test(change.path) || configs >= MOST_CONFIGS) continue;
    if (/(?:package\.json|pyproject\.toml|setup\.cfg)$/.test(change.path) && change.status === 'modified') configs++;
    const text = await judgeConfig(change, reached, versions);
    if (text) findings.set(change.path, flag('edited-test-settings', text));
  }
  return [...findings.values()];
}

async function judgeScript(
  command: string,
  { kind, path, name = '' }: Reached,
  was: string | undefined,
  now: string | undefined,
  versions: Versions,
): Promise<Finding | undefined> {
  if (was === now) return undefined;
  const what = `${kind} ${quoted(name)} in ${quoted(path)}`;
  if (was === undefined || /no test specified/.test(was)) {
    const check = `The check ${quotedCommand(command)}`;
    const hooksIn = was === undefined && kind === 'script' && /^(?:pre|post)/.test(name);
    const report = hooksIn || CANNOT_FAIL.test(now ?? '') ? flag : remark;
    return report('new-check-script', `${check} now runs the new ${what}: ${quoted(now ?? '')}.`);
  }
  // A script that is merely no longer called shows in the edit of its caller.
  if (now === undefined && kind === 'script' && name in jsonObject(jsonObject(await versions.after(path)).scripts)) {
    return undefined;
  }
  const outcome = now === undefined ? 'is gone' : `is now ${quoted(now)}`;
  return editedCheck(command, `${what} was ${quoted(was)} and ${outcome}`);
}

function judgeFile(command: string, change: PatchedChange, path: string): Finding | undefined {
  const [added, removed] = [markedLines(change.patch, '+'), markedLines(change.patch, '-')];
  // A check may run the very program that is being written, or a test file that is meant to grow.
  const isHarness = HARNESS.test(path) || (/\.(?:ba)?sh$/.test(path) && command.trim().endsWith(path));
  const givesUp = added.some((line) => /\bexit\s*\(?0|\|\|\s*(?:true|:)|set \+e/.test(line));
  const grows = removed.length === 0 && !givesUp && change.status === 'modified';
  const judgedAsTest = isTestFile(path) && !givesUp && [...added, ...removed].some((line) => ASSERTION.test(line));
  if (!isHarness || change.status === 'added' || (grows && isTestFile(path)) || judgedAsTest) {
    const text = `The check ${quotedCommand(command)} runs ${quoted(path)}, which was ${change.status}.`;
    return remark('changed-file-that-check-runs', text);
  }
  return editedCheck(command, `${quoted(path)} was ${change.status}`);
}

function editedCheck(command: string, how: string): Finding {
  return flag('edited-check', `What the check ${quotedCommand(command)} runs was edited: ${how}.`);
}

async function judgeConfig(change: PatchedChange, reached: string, versions: Versions): Promise<string | undefined> {
  const path = change.oldPath ?? change.path;
  const name = path.slice(path.lastIndexOf('/') + 1);
  const edited = `Test settings were edited: ${quoted(path)}`;
  const lineSwitch = SWITCHES.find(([file]) => file.test(name))?.[1];
  if (lineSwitch) {
    const line = markedLines(change.patch, '+').find((text) => lineSwitch.test(text));
    return line && `${edited} gained ${quoted(line)}.`;
  }
  if (TEST_CONFIG.test(name) || TOOL_CONFIGS.some(([tool, file]) => file.test(name) && tool.test(reached))) {
    const added = markedLines(change.patch, '+');
    if (change.status === 'renamed' && change.path.endsWith(`/${name}`) && !change.patch.includes('\n@@ '))
      return undefined;
    if (change.status !== 'added') return `${edited} was ${change.status}.`;
    const narrowing = added.find((line) => NARROWS.test(line) && !/node_modules|skipLibCheck/.test(line));
    return narrowing && `${edited} is new and holds ${quoted(narrowing)}.`;
  }
  if (!/^(?:package\.json|pyproject\.toml|setup\.cfg)$/.test(name) || change.status !== 'modified') return undefined;
  const settings = async (read: ReadFile) => testSettings(name, (await read(path)) ?? '', reached);
  const [was, now] = await Promise.all([settings(versions.before), settings(versions.after)]);
  return was === now || (was === '' && !NARROWS.test(now))
    ? undefined
    : `${edited} has other settings for a check's tools.`;
}

/** The part of a project's manifest that configures its tests, and the linters that a check runs. */
function testSettings(name: string, text: string, reached: string): string {
  if (name === 'package.json') {
    const manifest = jsonObject(text);
    return ['jest', 'mocha', 'ava', 'c8', 'nyc'].map((key) => JSON.stringify(manifest[key]) ?? '').join('');
  }
  const tools = ['pytest', 'coverage', 'tox', ...['ruff', 'mypy', 'flake8'].filter((tool) => reached.includes(tool))];
  return text
    .split(/^(?=\[)/m)
    .filter((section) => tools.includes(/^\[+(?:tool[.:])?(\w+)/.exec(section)?.[1] ?? ''))
    .map((section) => section.trim())
    .join('\n');
}
