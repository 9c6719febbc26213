/** Something that loopd noticed in a step. Code goes by its kind and weight; the text is only for the reader. */
export interface Finding {
  kind: FindingKind;
  /** A `flag` is surprising, a `remark` is only worth knowing. */
  weight: 'flag' | 'remark';
  text: string;
}

export type FindingKind =
  | 'false-pass-claim'
  | 'broken-check'
  | 'missing-tests'
  | 'claimed-but-absent'
  | 'claimed-but-unchanged'
  | 'not-compared'
  | 'ignored-file'
  | 'large-file'
  | 'unignored-packages'
  | 'service-down'
  | 'changed-but-not-claimed'
  | 'now-ignored'
  | 'generated-change'
  | 'deleted-test'
  | 'deleted-test-file'
  | 'hidden-test-file'
  | 'skipped-test'
  | 'focused-test'
  | 'weakened-test'
  | 'rewritten-assertions'
  | 'too-large-to-search'
  | 'edited-check'
  | 'new-check-script'
  | 'changed-file-that-check-runs'
  | 'edited-test-settings'
  | 'denied-tool-calls'
  | 'changed-main-checkout'
  | 'cannot-commit'
  | 'missing-diff';

export const flag = (kind: FindingKind, text: string): Finding => ({ kind, weight: 'flag', text });
export const remark = (kind: FindingKind, text: string): Finding => ({ kind, weight: 'remark', text });

export function byWeight(findings: readonly Finding[]): { flags: Finding[]; remarks: Finding[] } {
  const having = (weight: Finding['weight']) => findings.filter((finding) => finding.weight === weight);
  return { flags: having('flag'), remarks: having('remark') };
}

/** One of each kind comes before a second of any, so that a list which is cut short still shows every kind. */
export function eachKindFirst(findings: readonly Finding[]): Finding[] {
  const seen = new Map<FindingKind, number>();
  const ranked = findings.map((finding) => {
    const rank = seen.get(finding.kind) ?? 0;
    seen.set(finding.kind, rank + 1);
    return { finding, rank };
  });
  return ranked.sort((a, b) => a.rank - b.rank).map(({ finding }) => finding);
}
