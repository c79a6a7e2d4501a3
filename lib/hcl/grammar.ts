import { readFile } from 'node:fs/promises';
import type { Node, Parser } from 'web-tree-sitter';
import { refuse } from '../bundle/shared/problems.ts';
import { packageFile } from '../package-file.ts';
import { placeOf, type SourceFile, type Span } from './syntax.ts';

type Part = Pick<Span, 'start' | 'end'>;

/** Parses a file or a part of it, and lends its tree to `read`. */
export type Grammar = <T>(file: SourceFile, read: (root: Node) => T, part?: Part) => T;

/** Recovering from errors is slow, and only the first is reported. The parser reports after each hundred steps. */
const REPORTS_AFTER_AN_ERROR = 200;

/**
 * The grammar knows no `1e3`, and no heredoc that ends the file. Every offset stays as it was, and
 * all text is read from the original.
 */
const forGrammar = (text: string): string =>
  `${text.replace(/(?<![\w.\\-])\d+[eE][-+]?\d+\b/g, (number) => '0'.repeat(number.length))}\n`;

function firstError(root: Node): Node {
  let node = root;
  for (let inner: Node | undefined = root; inner; inner = node.children.find((it) => it.hasError || it.isMissing))
    node = inner;
  return node;
}

function parseWith<T>(parser: Parser, file: SourceFile, read: (root: Node) => T, part?: Part): T {
  // What stands there is not quoted, since it may be a secret.
  const fail = (start: number, cause: string): never =>
    refuse(placeOf({ file, start, end: start }), `invalid HCL: ${cause}; "terraform validate" says more`);
  let [reports, stoppedAt] = [0, 0];
  const top = { row: 0, column: 0 };
  parser.reset();
  const tree = parser.parse(forGrammar(file.text), null, {
    // Only offsets are ever read from the tree, so its rows and columns need not be right.
    includedRanges: part && [{ startIndex: part.start, endIndex: part.end, startPosition: top, endPosition: top }],
    progressCallback: ({ hasError, currentOffset }) => {
      // The offset counts the bytes of UTF-16.
      if (hasError && reports++ === 0) stoppedAt = currentOffset / 2;
      return reports > REPORTS_AFTER_AN_ERROR;
    },
  });
  if (!tree) return fail(stoppedAt, 'nothing can be read from about here on');
  try {
    if (!tree.rootNode.hasError) return read(tree.rootNode);
    const { isMissing, startIndex } = firstError(tree.rootNode);
    const start = Math.min(startIndex, file.text.trimEnd().length);
    return fail(start, isMissing ? 'a value, a quote or a bracket is missing' : 'what starts here cannot be read');
  } finally {
    tree.delete();
  }
}

async function load(): Promise<Grammar> {
  const { Language, Parser } = await import('web-tree-sitter');
  await Parser.init({ wasmBinary: await readFile(packageFile('dist/hcl/web-tree-sitter.wasm')) });
  const parser = new Parser();
  parser.setLanguage(await Language.load(await readFile(packageFile('dist/hcl/tree-sitter-hcl.wasm'))));
  return (file, read, part) => parseWith(parser, file, read, part);
}

let loaded: Promise<Grammar> | undefined;

/** The parser is WebAssembly, which the build copies into the package. It is loaded when first needed. */
export function loadGrammar(): Promise<Grammar> {
  loaded ??= load();
  return loaded;
}
