import type { ResourceRef, Scope } from './address.ts';
import type { Finding, RuleSummary, Severity } from './compliance.ts';
import type { HistoryEntry } from './history.ts';
import type { Named } from './origin.ts';
import type { SweepTally } from './records.ts';
import type { ResourceStatus } from './resource-record.ts';

/** Goes up when a field is taken away or changes its meaning. */
export const REPORT_FORMAT = 1;

type Place = Pick<Scope, 'account' | 'region'>;

/** What should have been checked, and could not be. It is never counted as compliant. */
export interface Gap extends Place {
  type: string;
  /** Null when the type could not even be listed. */
  id: string | null;
  address: string | null;
  /** Left out when no rule could be checked. */
  rules?: string[];
  reason: string;
}

/** An entry in the account of what was not checked. */
export interface NotChecked extends Gap {
  /** Left out where it is about the whole resource. */
  properties?: string[];
  /** It should have been readable, so the command fails. Otherwise no read can show it, or none is meant to. */
  failed: boolean;
}

export interface Drifted extends ResourceRef, Named {
  address: string;
  /** After the sweep: `in-sync` if it healed the drift. */
  status: ResourceStatus;
  /** In words, with secrets masked. */
  changes: string[];
  /** The first of `actors`. */
  actor: string | null;
  /** All who have had a part in it. Where it is not all one actor's, each change names its own. */
  actors?: string[];
}

export interface Unmanaged extends ResourceRef, Place {
  name?: string;
  /** Null when CloudTrail's last 90 days do not say. */
  creator: string | null;
  createdAt?: string;
}

/** How many resources a rule was checked on, by outcome. `failed` includes those with an exception. */
export interface RuleResult extends RuleSummary {
  /** For a custom rule in a combined report: the stacks that have it. Others may have another rule of this id. */
  stacks?: string[];
  passed: number;
  failed: number;
  unknown: number;
}

/** The open findings at the end of one sweep. They are null if it ran no rule, since a zero would be a claim. */
export type TrendPoint = { time: string; drifted: number; unknown: number } & Record<Severity, number | null>;

/** One sweep: of a stack, such as `shop/prod`, or of the rest of an account, such as `@111122223333/eu-west-1`. */
export interface Coverage extends Scope {
  subject: string;
  sweep: string;
  startedAt: string;
  endedAt: string;
  /** It has left the account's global resources to the sweep of another region. */
  leavesGlobal?: true;
}

/** Whole days in UTC, with both ends, as `2027-03-01`. */
export interface Days {
  from: string;
  to: string;
}

/** How often one subject was swept in a period. A day is judged by its last sweep. */
export interface PeriodCoverage extends Place {
  subject: string;
  daysSwept: number;
  daysWithRules: number;
  daysWithGaps: number;
  /** When no sweep of it is on record. */
  unswept: Days[];
}

/** An entry of the history, in words. */
export interface Act extends Pick<HistoryEntry, 'time' | 'kind' | 'address' | 'actor' | 'message'> {
  changes: string[];
}

/** What happened over some days. `from` and `to` are the part of `asked` that Setpoint has records of. */
export interface Period extends Days {
  asked: Days;
  /** What limits the figures, in sentences. */
  notes: string[];
  coverage: PeriodCoverage[];
  /** A finding that came back is here once for each time that it ended. */
  resolved: Finding[];
  heals: Act[];
  /** Holds, snoozes, undos and pauses, and their ends. */
  holds: Act[];
  /** What people approved, rejected, accepted and withdrew. */
  decisions: Act[];
}

/** What one sweep stores, and what the latest of several add up to. */
export interface Report extends SweepTally {
  format: number;
  sweeps: Coverage[];
  rules: RuleResult[];
  /** The open and the excepted ones, and those resolved in the last 30 days. */
  findings: Finding[];
  drift: Drifted[];
  gaps: Gap[];
  /** The rest of what was not checked: nothing in it has failed. */
  passedOver: NotChecked[];
  unmanaged: Unmanaged[];
  /** Oldest first. */
  trend: TrendPoint[];
  /** Only in a report on a period, which is never stored. All else is then as the period's last sweeps found it. */
  period?: Period;
}

/** A report's whole account of what was not checked, with what has failed first. */
export const notCheckedIn = ({ gaps, passedOver }: Pick<Report, 'gaps' | 'passedOver'>): NotChecked[] => [
  ...gaps.map((gap) => ({ ...gap, failed: true })),
  ...passedOver,
];

/** A report that was stored without `passedOver` must not pass for one that passed over nothing. */
export const unrecordedIn = (sweeps: Coverage[]): NotChecked[] =>
  sweeps
    .filter(({ subject }) => !subject.startsWith('@'))
    .map(({ subject, account, region }) => ({
      ...{ account, region, type: 'stack', id: null, address: subject, failed: false },
      reason:
        'an earlier release made this report, which compared no undeclared settings and did not list what it passed over',
    }));
