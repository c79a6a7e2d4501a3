import type { ConfigurationItem, Evaluation, RuleSummary } from '../../model/compliance.ts';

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
  /** It tells by itself which parts of a property are known only after apply. */
  judgesInPart?: true;
  /** The properties that it looks at, if that is known. Others may then be left unread. */
  reads?: readonly string[];
  covers(type: string): boolean;
  /** Pure, and never throws. */
  judge(item: ConfigurationItem, circumstances: Circumstances): Evaluation;
}

/** The properties that these rules look at in a type, or undefined if they may look at any. */
export function readsOf(rules: readonly Rule[], type: string): string[] | undefined {
  const covering = rules.filter((rule) => rule.covers(type));
  return covering.every(({ reads }) => reads) ? [...new Set(covering.flatMap(({ reads = [] }) => reads))] : undefined;
}
