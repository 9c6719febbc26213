import { isUtf8 } from 'node:buffer';
import { createReadStream, readFileSync, statSync } from 'node:fs';
import { LoopdError } from '../protocol/errors.ts';
import { isAbsent } from './files.ts';

export interface UserText {
  text: string;
  mtimeMs: number;
}

/** Reads a file that a person saved, with any editor. Undefined if it is missing. */
export function readUserText(path: string, maxBytes: number): UserText | undefined {
  try {
    const stat = statSync(path);
    if (!stat.isFile()) throw new LoopdError(`${path} is not a regular file. Replace it with a text file.`);
    if (stat.size > maxBytes) {
      const sizes = `${Math.ceil(stat.size / 1024)} KiB, over its limit of ${maxBytes / 1024} KiB`;
      throw new LoopdError(`${path} is ${sizes}. Shorten it.`);
    }
    return { text: decodeText(readFileSync(path), path), mtimeMs: stat.mtimeMs };
  } catch (error) {
    if (isAbsent(error)) return undefined;
    throw error;
  }
}

/** Reads a file, a pipe such as `<(pbpaste)`, or stdin for `-`. Undefined as soon as it is over `maxBytes`. */
export async function readUserStream(file: string, maxBytes: number): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of file === '-' ? process.stdin : createReadStream(file)) {
    size += chunk.length;
    if (size > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** UTF-8 or UTF-16, with or without a BOM, to text with `\n` line ends. A legacy code page cannot be told apart. */
export function decodeText(bytes: Buffer, name: string, { lossy = false } = {}): string {
  const encoding = detectUtf16(bytes);
  const text = (encoding ? new TextDecoder(encoding).decode(bytes) : bytes.toString('utf8'))
    .replace(/^\ufeff+/, '')
    .replace(/(?<!\r)\r+\n|\r/g, '\n')
    // DOS tools end a file with Ctrl-Z.
    .replace(/\cZ\s*$/, '');
  const bad = !encoding && !isUtf8(bytes) ? text.indexOf('\ufffd') : text.indexOf('\0');
  if (bad === -1 || lossy) return text;
  const line = text.slice(0, bad).split('\n').length;
  throw new LoopdError(`${name}, line ${line}: this is not UTF-8 or UTF-16 text. Save the file as UTF-8.`);
}

function detectUtf16(bytes: Buffer): 'utf-16le' | 'utf-16be' | undefined {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'utf-16le';
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return 'utf-16be';
  if (bytes.length < 2 || bytes.length % 2) return undefined;
  if (bytes[0] !== 0 && bytes[1] === 0) return 'utf-16le';
  return bytes[0] === 0 && bytes[1] !== 0 ? 'utf-16be' : undefined;
}

/** Encodes text the way `original` was saved: its encoding, BOM and line ends. */
export function encodeLike(original: Buffer, text: string): Buffer {
  const encoding = detectUtf16(original);
  const old = new TextDecoder(encoding ?? 'utf-8', { ignoreBOM: true }).decode(original);
  const whole = (old.startsWith('\ufeff') ? '\ufeff' : '') + text.replaceAll('\n', /\r\n?|\n/.exec(old)?.[0] ?? '\n');
  if (!encoding) return Buffer.from(whole);
  return encoding === 'utf-16le' ? Buffer.from(whole, 'utf16le') : Buffer.from(whole, 'utf16le').swap16();
}
