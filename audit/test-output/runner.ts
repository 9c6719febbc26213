/** What a runner said of one run, or of one package. */
export type Report =
  | 'ran'
  | 'none'
  /** It ran no test, in words that it uses only when it has been told to pass then. */
  | 'none-allowed'
  /** It ran files but names no test in them. Plain scripts look so, and so does a filter that matched nothing. */
  | 'only-files';

/** Takes one line at a time: trimmed, of bounded length, with no colour and no workspace prefix. */
export type LineReader = (line: string) => Report | undefined;

export interface Runner {
  name: string;
  /** A reader for one stream of lines. */
  newReader(): LineReader;
  /** Matches a simple command that starts it. */
  invocation?: RegExp;
  /** Matches a command line, or one of the `settingsFiles`, that tells it to pass with no tests. */
  toldToPass?: RegExp;
  settingsFiles?: readonly string[];
  /** Matches an invocation that is not meant to run a test. */
  buildOnly?: RegExp;
  /** Matches an invocation that picks tests by name; see `only-files`. */
  nameFilter?: RegExp;
  /** It prints no total, so a part of its output says nothing of the whole. */
  reportsPerPackage?: boolean;
}

/** Reads a summary such as `2 passed, 1 skipped`. */
export function reportOfCounts(counts: string): Report {
  return /\b[1-9]\d* (?:x?passed|x?failed|expected fail|subtests passed)/.test(counts) ? 'ran' : 'none';
}
