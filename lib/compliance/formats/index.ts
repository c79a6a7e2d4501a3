import { notCheckedIn, type Report } from '../../model/report.ts';
import { figuresOf } from '../figures.ts';
import { standardsOf } from '../standards.ts';
import { toAsff } from './asff.ts';
import { toCsv } from './csv.ts';
import { toHtml } from './html/page.ts';
import { toSarif } from './sarif.ts';

export const FORMATS = ['html', 'json', 'csv', 'sarif', 'asff'] as const;

export type Format = (typeof FORMATS)[number];

const asJson = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

const RENDERERS: Record<Format, (report: Report) => string> = {
  html: toHtml,
  json: (report) =>
    asJson({
      ...report,
      passedOver: undefined,
      notChecked: notCheckedIn(report),
      totals: figuresOf(report),
      standards: standardsOf(report),
    }),
  csv: toCsv,
  sarif: (report) => asJson(toSarif(report)),
  asff: (report) => asJson(toAsff(report)),
};

/** The whole text of a file, with its last line end. The same report always gives the same text. */
export const render = (report: Report, format: Format): string => RENDERERS[format](report);
