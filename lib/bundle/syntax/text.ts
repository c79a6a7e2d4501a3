import { refuse, topOf } from '../shared/problems.ts';

export function encodingOf([first, second, third, fourth]: Uint8Array): string {
  if (first === 0xff && second === 0xfe) return 'utf-16le';
  if (first === 0xfe && second === 0xff) return 'utf-16be';
  // Without a byte order mark, UTF-16 shows in the zero half of each ASCII character.
  if (first && second === 0 && third && fourth === 0) return 'utf-16le';
  return first === 0 && second && third === 0 && fourth ? 'utf-16be' : 'utf-8';
}

/** Never fails: what cannot be decoded becomes U+FFFD. */
export const decodeLoosely = (bytes: Uint8Array): string =>
  new TextDecoder(encodingOf(bytes))
    .decode(bytes)
    .replace(/^\uFEFF+/, '')
    .replace(/\r\r?\n|\r/g, '\n');

export const lineAt = (text: string, offset: number): number => text.slice(0, offset).split('\n').length;

/** A file's text as any editor saves it, with `\n` for line ends. */
export function decode(bytes: Uint8Array, file: string): string {
  const text = decodeLoosely(bytes);
  if (text.includes('\0')) refuse(topOf(file), 'this is neither a zip nor text in UTF-8 or UTF-16');
  if (!text.includes('\uFFFD')) return text;
  try {
    new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
    return text;
  } catch {
    const line = lineAt(text, text.indexOf('\uFFFD'));
    return refuse({ file, line }, 'this line has a character in an unknown encoding; save the file as UTF-8');
  }
}
