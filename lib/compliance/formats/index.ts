import type { Report } from '../../model/report.ts';
import { toCsv } from './csv.ts';

export const FORMATS = ['json', 'csv'] as const;

export type Format = (typeof FORMATS)[number];

const asJson = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

const RENDERERS: Record<Format, (report: Report) => string> = {
  json: asJson,
  csv: toCsv,
};

/** The whole text of a file, with its last line end. The same report always gives the same text. */
export const render = (report: Report, format: Format): string => RENDERERS[format](report);
