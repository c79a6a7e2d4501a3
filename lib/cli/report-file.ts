import { writeFile } from 'node:fs/promises';
import { FORMATS, type Format, render } from '../compliance/formats/index.ts';
import { messageOf, UserError } from '../model/errors.ts';
import type { Report } from '../model/report.ts';
import { didYouMean } from '../model/suggest.ts';
import type { CommonOptions } from './output.ts';

export interface ReportOptions extends CommonOptions {
  format?: string;
  out?: string;
}

const JSON_FORMATS: readonly string[] = ['json', 'sarif', 'asff'];

export function formatOf({ format, out, json }: ReportOptions): Format {
  // The last but one extension counts too, as in `findings.sarif.json`.
  const extensions = out?.toLowerCase().split('.').slice(1).slice(-2) ?? [];
  const byName = extensions.find((extension) => FORMATS.some((known) => known === extension));
  const name = format?.toLowerCase() ?? byName ?? (json && !out ? 'json' : 'html');
  const known = FORMATS.find((candidate) => candidate === name);
  if (!known)
    throw new UserError(`There is no format "${format}"${didYouMean(name, FORMATS) || `: use ${FORMATS.join(', ')}.`}`);
  if (json && !out && !JSON_FORMATS.includes(known)) throw new UserError(`With --json, ${known} needs --out FILE.`);
  return known;
}

export async function writeReport(report: Report, format: Format, file: string): Promise<string> {
  await writeFile(file, render(report, format)).catch((error) => {
    throw new UserError(`Could not write ${file}: ${messageOf(error)}`);
  });
  return `Wrote ${file}.`;
}

/** A report as a command's whole output. */
export function printed(report: Report, format: Format): { json: unknown; text: string } {
  const text = render(report, format).replace(/\n$/, '');
  return { json: JSON_FORMATS.includes(format) ? JSON.parse(text) : undefined, text };
}
