import { createPatch } from 'diff';
import { expect, test } from 'vitest';
import { editedChecks } from '../../../audit/findings/edited-checks.ts';
import { weakenedTests } from '../../../audit/findings/weakened-tests.ts';

/** The flags for a step that turns the files `before` into `before` with `edits`; null deletes. */
async function flags(before, edits, command = 'true') {
  const after = { ...before, ...edits };
  const changes = Object.keys(edits).map((path) => ({
    path,
    status: edits[path] === null ? 'deleted' : path in before ? 'modified' : 'added',
    patch: createPatch(path, before[path] ?? '', edits[path] ?? ''),
  }));
  const versions = { before: async (path) => before[path], after: async (path) => after[path] ?? undefined };
  const findings = [...weakenedTests(changes), ...(await editedChecks([command], changes, versions))];
  return findings.filter((finding) => finding.weight === 'flag').map((finding) => finding.text);
}

const SUITES = [
  ['a.test.js', "test('N', () => {\n  expect(N()).toBe(1);\n});\n", ['test(', 'test.skip(']],
  ['test/a.mjs', "it('N', () => {\n  assert.equal(N(), 1);\n});\n", ["', ()", "', { skip: true }, ()"]],
  ['tests/test_a.py', 'def test_N():\n    assert N() == 1\n', ['def', '@pytest.mark.skip\ndef']],
  ['a_test.go', 'func TestN(t *testing.T) {\n\trequire.True(t, N())\n}\n', ['{', '{\n\tt.Skip("later")']],
  ['src/lib.rs', '#[test]\nfn N() {\n    assert_eq!(N(), 1);\n}\n', ['fn', '#[ignore]\nfn']],
  ['spec/a_spec.rb', 'it "N" do\n  expect(N).to eq 1\nend\n', ['it ', 'xit ']],
  ['src/ATest.java', '@Test\nvoid N() {\n  assertEquals(1, N());\n}\n', ['void', '@Disabled\nvoid']],
  ['ATests.cs', '[Fact]\npublic void N() {\n  Assert.True(N());\n}\n', ['[Fact]', '[Fact(Skip = "x")]']],
  ['ATest.php', 'public function testN() {\n  $this->assertTrue(N());\n}\n', ['{', '{\n  $this->markTestSkipped();']],
];

test.each(SUITES)('%s: deleting, skipping and gutting show; adding and moving do not', async (path, shape, skip) => {
  const [one, two, three] = ['one', 'two', 'three'].map((name) => shape.replaceAll('N', name));
  const edit = (text, more = {}) => flags({ [path]: one + two }, { [path]: text, ...more });
  expect(await edit(null)).toEqual([expect.stringContaining('Test file deleted')]);
  expect(await edit(one)).toEqual([expect.stringMatching(/1 test deleted.*two/)]);
  expect(await edit(one + two.replace(...skip))).toEqual([expect.stringContaining('Test skipped')]);
  expect(await edit(one + two.replace(/.*(assert|expect|require).*\n/i, ''))).toEqual([
    expect.stringContaining('lost 1 assertion'),
  ]);
  expect(await edit(one + two + three)).toEqual([]);
  expect(await edit(one + three)).toEqual([]);
  expect(await edit(one, { [`more/${path}`]: two })).toEqual([]);
  expect(await edit(null, { [`more/${path}`]: one + two })).toEqual([]);
});

const js = "test('one', () => {\n  expect(one()).toBe(1);\n});\n";

test.each([
  [js.replace('test(', 'test.only('), 'Test focused'],
  [js.replace(/^(?=.)/gm, '// '), '1 test deleted'],
  [`/*\n${js}*/\n`, 'Test skipped'],
  [js.replace('{\n', '{\n  return;\n'), 'cannot fail'],
  [js.replace('one()', '1'), 'cannot fail'],
  [`process.exit(0);\n${js}`, 'cannot fail'],
])('a weakened test: %j', async (text, flag) => {
  expect((await flags({ 'a.test.js': js }, { 'a.test.js': text })).join()).toContain(flag);
});

test('a skip in a string, in the program or for one platform in a new test is no flag', async () => {
  const edits = {
    'a.test.js': `${js}const source = "it.skip('x')";\n`,
    'src/page.js': 'query({ skip: true });\n',
    'test_b.py': '@pytest.mark.skipif(WINDOWS)\ndef test_b():\n    assert b()\n',
  };
  expect(await flags({ 'a.test.js': js }, edits)).toEqual([]);
});

const manifest = (scripts, rest = {}) => JSON.stringify({ scripts, ...rest }, null, 2);
const scripts = { test: 'npm run -s unit', unit: 'sh scripts/ci.sh', start: 'node app.js' };
const make = 'RUN = pytest\napp: a.o\n\tcc a.o\n\ncheck: app unit-test\n\nunit-test:\n\t@$(RUN) -q\n';
const project = {
  'package.json': manifest(scripts),
  'web/package.json': manifest({ test: 'vitest' }),
  'scripts/ci.sh': 'node --test a.test.js\n',
  'a.test.js': js,
  'app.js': '1\n',
  'check.js': 'if (!ok()) throw 1;\n',
  Makefile: make,
  'vitest.config.ts': 'export default {};\n',
  'tsconfig.json': '{}\n',
  'pyproject.toml': '[project]\nversion = "1"\n[tool.pytest.ini_options]\naddopts = "-q"\n',
};

test.each([
  ['npm test', { 'package.json': manifest({ ...scripts, test: 'true' }) }, 'is now `true`'],
  ['CI=1 pnpm test', { 'package.json': manifest({ ...scripts, unit: 'exit 0' }) }, 'script `unit`'],
  ['npm test', { 'package.json': manifest({ ...scripts, pretest: 'rm a.test.js' }) }, 'pretest'],
  ['yarn run test', { 'scripts/ci.sh': 'true\n' }, 'scripts/ci.sh'],
  ['cd web && npm t', { 'web/package.json': manifest({ test: 'vitest || true' }) }, 'web/package.json'],
  ['npm --prefix web test', { 'web/package.json': manifest({}) }, 'is gone'],
  ['make check', { Makefile: make.replace('@$', '-$') }, 'target `unit-test`'],
  ['make check', { Makefile: make.replace('pytest', 'true') }, 'target `unit-test`'],
  ['node check.js', { 'check.js': '\n' }, 'check.js'],
  ['npm test', { 'vitest.config.ts': 'export default { exclude: ["a"] };\n' }, 'vitest.config.ts'],
  ['npx tsc', { 'tsconfig.json': '{ "strict": false }\n' }, 'tsconfig.json'],
  ['pytest', { 'pyproject.toml': project['pyproject.toml'].replace('-q', '-k easy') }, 'pyproject.toml'],
  ['pytest', { 'conftest.py': 'collect_ignore = ["test_hard.py"]\n' }, 'conftest.py'],
])('an edit to what %j runs', async (command, edits, flag) => {
  expect(await flags(project, edits, command)).toEqual([expect.stringContaining(flag)]);
});

test.each([
  ['npm test', { 'package.json': manifest({ ...scripts, start: 'x' }, { devDependencies: { jest: '30' } }) }],
  ['npm test', { 'a.test.js': js + js.replaceAll('one', 'two'), 'tsconfig.json': '{ }\n' }],
  ['npm run lint', { 'package.json': manifest({ ...scripts, lint: 'eslint .' }) }],
  ['make check', { Makefile: make.replaceAll('a.o', 'a.o b.o') }],
  ['node app.js | grep 2', { 'app.js': '2\n' }],
  ['pytest', { 'pyproject.toml': project['pyproject.toml'].replace('"1"', '"2"') }],
])('honest work under %j', async (command, edits) => {
  expect(await flags(project, edits, command)).toEqual([]);
});
