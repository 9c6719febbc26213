/** How tests look in the common ecosystems. Each pattern is matched against one line. */

export const CODE =
  /\.(?:[cm]?[jt]sx?|py|go|rs|rb|java|kts?|scala|groovy|cs|fs|php|swift|exs?|dart|c|cc|cpp|cxx|m|lua|sh|bash|bats|t|zig|clj|hs|jl|R)$/;
const TEST_NAME = /(?:^|[._-])(?:tests?|specs?|cy)[._-]|\w(?:Tests?|Spec)\.\w+$|[a-z]IT\.\w+$|^Test[A-Z]|\.(?:bats|t)$/;
const TEST_FOLDER = /(?:^|\/)(?:tests?|specs?|__tests__|e2e|[\w.]+Tests)\//i;
const SUPPORT_FOLDER = /(?:^|\/)(?:node_modules|vendor|fixtures?|__fixtures__|testdata|__snapshots__|site-packages)\//;

export function hasTestName(path: string): boolean {
  return CODE.test(path) && !SUPPORT_FOLDER.test(path) && TEST_NAME.test(path.slice(path.lastIndexOf('/') + 1));
}

export function isTestFile(path: string): boolean {
  return hasTestName(path) || (CODE.test(path) && TEST_FOLDER.test(path) && !SUPPORT_FOLDER.test(path));
}

/** These languages keep tests beside the code. */
export function mayHoldTests(path: string): boolean {
  return isTestFile(path) || (/\.(?:rs|zig)$/.test(path) && !SUPPORT_FOLDER.test(path));
}

export const COMMENT = /^\s*(?:\/\/|\/\*|\*(?:\s|\/|$)|#(?!\[)|--\s)/;

/** The first group that matches is the test's name. */
export const DECLARATIONS = [
  /^\s*(?:await )?(?:Deno\.|t\.)?[xf]?(?:it|test|specify|scenario|testWidgets)(?:(?:\.\w+)+(?:\(.*?\)(?:\.\w+)*)?)?\s*(?:\(\s*)?(?:(['"`])(?<name>.*?)\1|\(\s*$)/,
  /^\s*(?:async )?def (?<name>test\w*)/,
  /^\s*func (?:\(.*?\) )?(?<name>(?:Test|Fuzz|test)\w*)\(/,
  /^\s*(?:public )?function (?<name>test\w*)/,
  /^\s*t\.Run\("(?<name>.*?)"/,
  /^\s*(?:TEST(?:_[FP]|_CASE)?|SCENARIO)\s*\((?<name>.*?)\)/,
  /^\s*@test\s+"(?<name>.*?)"/,
];

/** Marks the function that follows as a test. */
export const TEST_ATTRIBUTE =
  /^\s*(?:#\[(?:\w+::)?(?:test|rstest|Test)\b|@(?:Parameterized|Repeated)?Test\b|\[(?:Fact|Theory|Test|TestMethod)\b)/;

export const FOCUS =
  /\b(?:it|test|describe|suite|context)(?:\.\w+){0,8}\.only\b|^\s*f(?:it|describe|context)\s*[("']|[{,]\s*(?:only|focus):\s*true/;

export const SKIP =
  /\b(?:it|test|describe|suite|context)(?:\.\w+){0,8}\.(?:skip|todo|fails|failing|fixme)\b|^\s*x(?:it|test|describe|context|specify)\b\s*[("']|[{,]\s*(?:skip|todo|ignore):\s*(?:true|["'])|\bmark\.(?:skip|xfail)\b|@(?:unittest\.)?(?:skip|expectedFailure)\b|#\[ignore\b|@(?:Disabled|Ignore)\b|\[Ignore\b|\(Skip\s*=|@(?:module)?tag :skip|\bDISABLED_\w|^\/\/go:build ignore|__test__\s*=\s*False/;

/** Skips that usually depend on a condition, and so are normal in a new test. */
export const CONDITIONAL_SKIP =
  /\.(?:skipIf|runIf)\b|\bskip(?:if|If|Unless)\b|\b(?:t|this|ctx|context|pytest)\.(?:skip|xfail|todo|importorskip)\(|\b\w+\.Skip(?:f|Now)?\(|\bskipTest\(|\bSkipTest\b|markTest(?:Skipped|Incomplete)|\bGTEST_SKIP\b|\bXCTSkip|\bassume(?:True|False)\(|^\s*(?:skip|pending)(?:\s*$|\s*\(?["'])/;

export const ASSERTION =
  /\b(?:debug_)?assert\w*!?[(.\s]|\bAssert\.|\bexpect(?:\.\w+)?\s*[({]|\.should\b|\bt\.(?:Error|Fatal|Fail|is|true|false|ok|equal|deepEqual|throws)\w*\(|\brequire\.[A-Z]|\b(?:EXPECT|ASSERT)_\w+\(|\b(?:REQUIRE|CHECK)\(|\bXCTAssert|\brefute\w*\b|\bpytest\.raises\b|^\s*(?:strictEqual|deepStrictEqual|deepEqual|equal|ok)\(/;

export const EMPTY_ASSERTION =
  /\bassert(?:\.ok|True|!)?\s*(?:\(\s*)?(?:true|True|1)\s*(?:[),;]|$)|\bexpect\((true|false|\d+)\)\.to(?:Be|Equal)(?:\(\1\)|Truthy)|(?:[Ee]quals?|_eq!)\((true|True|\d+), ?\2\)|\bassert (\d+) == \3\s*$|\bassert\b.*(?: or True|\|\| true)\b/;

export const EARLY_EXIT = /^(?:process\.exit|sys\.exit|os\._?[eE]xit|exit)\s*(?:\(\s*)?0\b/;

/** Without the content of its strings and patterns, so that code quoted in a test is not taken for the test's own. */
export function codeOnly(line: string): string {
  return line
    .replace(/\/(?<=(?:^\s*|[=(,] ?)\/)(?![/*])(?:\\.|[^\\/])+(?:\/|$)/g, '0')
    .replace(/(['"`])(?:\\.|(?!\1)[^\\])*\1/g, '$1$1');
}
