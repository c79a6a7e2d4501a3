import type { RuleSummary, Specimen, Verdict } from '../model/compliance.ts';

export interface Circumstances {
  now: number;
  account: string;
  region: string;
}

/** A control of a pack, or a rule of the user's own. */
export interface Rule extends RuleSummary {
  enforce?: true;
  mandatory?: true;
  /** It needs more than a resource's own declaration says, so it is not checked on a template. */
  liveOnly?: true;
  covers(type: string): boolean;
  /** Pure, and never throws. */
  judge(specimen: Specimen, circumstances: Circumstances): Verdict;
}
