import type { Problem } from '../../bundle/index.ts';
import { printable } from '../../model/describe.ts';
import { paint } from '../output.ts';

export const warningLines = (warnings: Problem[]): string[] =>
  warnings.map(
    ({ file, line, message }) =>
      `${printable(`${file}:${line}:`)} ${paint('yellow', 'warning:')} ${printable(message)}`,
  );
