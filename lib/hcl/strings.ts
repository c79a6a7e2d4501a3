// HCL's two ways to write text: in quotes, and as a heredoc.

const ESCAPED: Record<string, string> = { n: '\n', r: '\r', t: '\t', '"': '"', '\\': '\\' };

const unmarked = (written: string): string => written.replace(/\$\$\{|%%\{/g, (mark) => mark.slice(1));

/** The text between quotes and interpolations. */
export const readQuoted = (written: string): string =>
  unmarked(written).replace(/\\(u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|.)/g, (all, code: string) =>
    code.length > 1 ? String.fromCodePoint(Number.parseInt(code.slice(1), 16)) : (ESCAPED[code] ?? all),
  );

/** The pieces of a heredoc around its interpolations. With `<<-`, all lines lose the indent that they share. */
export function readHeredoc(pieces: string[], isIndented: boolean): string[] {
  if (!isIndented) return pieces.map(unmarked);
  const lines = pieces.join('\0').split('\n');
  const indent = lines.reduce((least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least), Infinity);
  const text = lines.map((line) => (line.trim() ? line.slice(indent) : line)).join('\n');
  return text.split('\0').map(unmarked);
}

const coded = (character: string): string => {
  const code = (character.codePointAt(0) ?? 0).toString(16);
  return code.length > 4 ? `\\U${code.padStart(8, '0')}` : `\\u${code.padStart(4, '0')}`;
};

/** Text as a string that holds no interpolation, and nothing that a reader cannot see. */
export function quote(text: string): string {
  const escaped = text
    .replace(/["\\\n\r\t]/g, (character) => JSON.stringify(character).slice(1, -1))
    .replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, coded)
    // Parsers disagree on `$$${`, so a sign that stands before the escape is given by its code.
    .replace(/[$%]+\{?/g, (signs) =>
      signs.endsWith('{') ? `${[...signs.slice(0, -2)].map(coded).join('')}${signs.at(-2)?.repeat(2)}{` : signs,
    );
  return `"${escaped}"`;
}
