import { folderSource } from '../bundle/files/folder.ts';
import { decode, encodingOf } from '../bundle/syntax/text.ts';

/** A file's text, with what it takes to save it again as it was. */
export interface SourceFile {
  /** With the file's own line ends, and without a byte order mark. */
  text: string;
  /** The bytes of another text, in the file's encoding and with its byte order mark. */
  encode(text: string): Buffer;
}

export function sourceFileOf(bytes: Uint8Array, path: string): SourceFile {
  // This refuses bytes that would not survive being decoded and saved.
  decode(bytes, path);
  const encoding = encodingOf(bytes);
  const whole = new TextDecoder(encoding, { ignoreBOM: true }).decode(bytes);
  const mark = /^\uFEFF*/.exec(whole)?.[0] ?? '';
  return {
    text: whole.slice(mark.length),
    encode(text) {
      const encoded = Buffer.from(mark + text, encoding === 'utf-8' ? 'utf8' : 'utf16le');
      return encoding === 'utf-16be' ? encoded.swap16() : encoded;
    },
  };
}

/** The text that an `Edit`'s offsets refer to. A link that leads out of the folder is refused. */
export const readSource = (sourceDir: string, path: string): string =>
  sourceFileOf(folderSource(sourceDir).read(path).bytes, path).text;
