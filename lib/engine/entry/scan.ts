import pLimit from 'p-limit';
import { Pacer } from '../../aws/pacing.ts';
import { findingsAfter } from '../../compliance/findings.ts';
import { type ReportPart, reportOf } from '../../compliance/report.ts';
import { inventoryKinds, type Kind, packKinds } from '../../drivers/inventory.ts';
import { accountSubject } from '../../model/address.ts';
import { messageOf } from '../../model/errors.ts';
import { timeOf } from '../../model/records.ts';
import type { Report } from '../../model/report.ts';
import { inventoryPart, listKind, unlisted } from '../audit/inventory.ts';
import { judge } from '../audit/judge.ts';
import { policyOf } from '../audit/policy.ts';
import type { Cloud } from '../engine.ts';

const KINDS_AT_ONCE = 8;

/** The baseline pack and the inventory, by reads alone. With no ledger to ask, every resource counts as unmanaged. */
export async function scan(cloud: Cloud, quotaShare: number): Promise<Report> {
  const { clock, scope } = cloud;
  const startedAt = timeOf(clock.now());
  const policy = await policyOf({ packs: ['baseline'], rules: [], exceptions: [] });

  async function scanKind(kind: Kind): Promise<ReportPart> {
    try {
      const entries = await listKind(cloud, scope, kind);
      const judgements = await judge(cloud, policy, entries);
      const findings = judgements.flatMap((judgement) => findingsAfter([], judgement, [], clock.now()));
      return { ...inventoryPart(kind, entries, judgements), findings };
    } catch (error) {
      return unlisted(scope, kind.type, messageOf(error));
    }
  }

  const kinds = [...inventoryKinds, ...packKinds];
  const parts = await new Pacer(clock, quotaShare).run(() => pLimit(KINDS_AT_ONCE).map(kinds, scanKind));
  const coverage = { ...scope, subject: accountSubject(scope), sweep: 'scan', startedAt, endedAt: timeOf(clock.now()) };
  return reportOf(coverage, parts);
}
