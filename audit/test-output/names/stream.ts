import { stripVTControlCharacters } from 'node:util';
import { PREFIX } from '../stream.ts';
import { cargoNames } from './cargo.ts';
import { goNames } from './go.ts';
import { jestNames } from './jest.ts';
import { mochaNames } from './mocha.ts';
import { nodeNames } from './node.ts';
import { FAILED_PACKAGE, otherCause } from './other-causes.ts';
import { pytestNames } from './pytest.ts';
import type { NamedTests, NameReader } from './reader.ts';
import { vitestNames } from './vitest.ts';

const READERS = [nodeNames, jestNames, vitestNames, mochaNames, pytestNames, goNames, cargoNames];

/** Each line that a reader needs has one of these, so that one search turns most of a flood away. */
const CUE =
  /[▶✔✖﹣⚠ℹ✓✕×●⎯]|ok(?: \d| {2}\t| {2}\\t)|# (?:Sub|tests|fail|canc|dur|Err|Warn)|TAP v|location: |failureType: |PASS|FAIL|SKIP|ERROR|RUN {2}|\d\) |\d (?:pass|pend|fail|err|skip|desel|test|target)|test (?:at|result|sess|summ|failed|files)| \.\.\.|Tests[: ] |Test (?:Suites|Files)|Errors {2}|failing tests|no tests|!!! |Running |Doc-tests|failures:|not compile|Jest: |workspace|: Failed|Compilation f|during run/;
const XML_START = /^(?:<\?xml [^<>\n]{0,100}>)?<testsuites?[\s>]/m;
const LONGEST_LINE = 2000;
const MOST_PREFIXES = 500;
/** Lines and characters count only if they have a cue. A suite of 20,000 tests needs a tenth of each. */
const MOST = { bytes: 300_000_000, lines: 600_000, characters: 48_000_000, xmlCharacters: 32_000_000 };

export interface PrintedTests {
  runs: NamedTests[];
  /** Those that belong to no one run. */
  doubts: string[];
  /** The output from the first JUnit report on. */
  xml: string;
}

/** Reads the names of tests from a stream of output of any size, in bounded time and memory. */
export class NameStream {
  readonly #decoder = new TextDecoder();
  readonly #readers = new Map<string, NameReader[]>();
  /** The prefixes whose readers want every line. */
  readonly #attentive = new Set<string>();
  readonly #doubts = new Set<string>();
  readonly #failedPackages = new Set<string>();
  readonly #left = { ...MOST };
  #openLine = '';
  #xml = '';

  write(chunk: Uint8Array): void {
    if (this.#isOverrun()) return;
    this.#left.bytes -= chunk.length;
    const fresh = this.#decoder.decode(chunk, { stream: true });
    const text = this.#openLine + fresh;
    const xmlAt = this.#xml || !text.includes('<testsuite') ? -1 : text.search(XML_START);
    if (xmlAt >= 0) this.#xml = text.slice(xmlAt);
    else if (this.#xml && this.#xml.length < MOST.xmlCharacters) this.#xml += fresh;
    const end = text.lastIndexOf('\n') + 1;
    this.#openLine = text.slice(end, end + LONGEST_LINE);
    this.#readLines(text.slice(0, end));
  }

  end(): PrintedTests {
    this.#readLines(`${this.#openLine}\n`);
    const runs = [...this.#readers].flatMap(([prefix, readers]) =>
      readers.flatMap((reader) => reader.end()).map((run) => withPrefix(prefix, run)),
    );
    if (this.#isOverrun()) this.#doubts.add('the output is too long to be read to its end');
    if (this.#failedPackages.size > runs.filter(({ failedCount }) => failedCount > 0).length) {
      this.#doubts.add('a package of the workspace failed, and named no test that did');
    }
    return { runs, doubts: [...this.#doubts], xml: this.#xml };
  }

  #isOverrun(): boolean {
    return this.#left.bytes <= 0 || this.#left.lines <= 0 || this.#left.characters <= 0;
  }

  #readLines(raw: string): void {
    // Node's own function is slower, and is left with the rare sequences that are no colours.
    // biome-ignore lint/suspicious/noControlCharactersInRegex: a colour starts with ESC
    const text = raw.replace(/\x1b\[[\d;]{0,40}m/g, '');
    if (text === '' || (this.#attentive.size === 0 && !CUE.test(text))) return;
    for (const whole of text.slice(0, -1).split('\n')) {
      if (this.#attentive.size === 0 && !CUE.test(whole)) continue;
      // The copy lets go of the chunk, which a name that is cut from it would keep in memory.
      const copy = ` ${whole.slice(0, LONGEST_LINE)}`.slice(1).trimEnd();
      const shown = copy.slice(copy.lastIndexOf('\r') + 1);
      const line = shown.includes('\x1b') ? stripVTControlCharacters(shown) : shown;
      this.#left.lines--;
      this.#left.characters -= line.length;
      if (FAILED_PACKAGE.test(line)) this.#failedPackages.add(line);
      // Some of the runners' own lines look prefixed, so a line is read both ways.
      this.#offer('', line);
      const prefix = PREFIX.exec(`${line} `)?.[0];
      if (prefix) this.#offer(prefix, line.slice(prefix.length));
    }
  }

  #offer(prefix: string, line: string): void {
    const cause = otherCause(line);
    if (cause) this.#doubts.add(cause);
    let readers = this.#readers.get(prefix);
    if (!readers) {
      if (this.#readers.size >= MOST_PREFIXES) return;
      readers = READERS.map((newReader) => newReader());
      this.#readers.set(prefix, readers);
    }
    for (const reader of readers) reader.read(line);
    if (readers.some((reader) => reader.wantsEveryLine?.())) this.#attentive.add(prefix);
    else this.#attentive.delete(prefix);
  }
}

function withPrefix(prefix: string, run: NamedTests): NamedTests {
  const named = (names: string[]) => names.map((name) => prefix + name);
  return prefix ? { ...run, failed: named(run.failed), ranNames: named(run.ranNames), doubts: named(run.doubts) } : run;
}
