import { EVERY_STACK } from '../engine/entry/pause.ts';
import type { Severity } from '../model/compliance.ts';
import { matchesGlob } from '../model/drift-policy.ts';
import type { Notice } from '../model/notice.ts';
import type { NoticeRoute } from '../model/notice-route.ts';
import { type People, teamsOf } from '../model/teams.ts';
import { isAtLeast, severityOf } from './severity.ts';

// Whose a notice is, and which routes take it.

export interface RankedNotice extends Notice {
  severity: Severity;
  teams: string[];
}

/** A plan also concerns each stack whose approver it needs. */
const stacksOf = ({ stack, alert }: Notice): string[] => [stack, ...(alert?.approvers ?? []).map((one) => one.stack)];

/** By the teams as they are when it is sent. */
export function ranked<Some extends Notice>(notice: Some, people: People): Some & RankedNotice {
  const teams =
    notice.stack === EVERY_STACK
      ? Object.keys(people.teams)
      : stacksOf(notice).flatMap((stack) => teamsOf(people, stack));
  return { ...notice, severity: severityOf(notice), teams: [...new Set(teams)].sort() };
}

export function takes({ teams, stacks, kinds, severity = 'low' }: NoticeRoute, notice: RankedNotice): boolean {
  const concerns = (pattern: string): boolean =>
    notice.stack === EVERY_STACK || stacksOf(notice).some((stack) => matchesGlob(pattern, stack));
  return (
    (!teams || teams.some((team) => notice.teams.includes(team))) &&
    (!stacks || stacks.some(concerns)) &&
    (!kinds || kinds.includes(notice.kind)) &&
    isAtLeast(notice.severity, severity)
  );
}
