const UNITS = ['B', 'KB', 'MB', 'GB', 'TB'];

export const DEFAULT_FILE_SIZE = 10 * 1024 * 1024;

/** Reads `500KB`, `10 MB` or `1.5g` as bytes. A KB is 1,024 of them, as it is for git. */
export function parseSize(text: string): number | undefined {
  const [, amount, unit] = /^(\d{1,15}(?:\.\d{1,6})?)\s{0,3}([kmgt](?:i?b)?|b)$/i.exec(text.trim()) ?? [];
  if (!unit) return undefined;
  return Math.round(Number(amount) * 1024 ** UNITS.findIndex(([letter]) => letter === unit[0]?.toUpperCase()));
}

export function formatSize(bytes: number): string {
  const power = Math.min(UNITS.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${UNITS[power]}`;
}
