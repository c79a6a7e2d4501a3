import type { FindingKey } from '../engine/audit/acceptance.ts';
import { accountSubject, scopesOf } from '../model/address.ts';
import type { ControlPlane } from './client.ts';

/** Where the ledger has a finding. A resource that has moved has it in two places, and the one that stands is meant. */
export async function locateFinding(plane: ControlPlane, findingId: string): Promise<FindingKey | undefined> {
  const stacks = await plane.ledger.stacks();
  let resolved: FindingKey | undefined;
  for (const subject of [...scopesOf([plane, ...stacks]).map(accountSubject), ...stacks.map(({ stack }) => stack)]) {
    for (const { name, findings } of await plane.ledger.findings(subject)) {
      const finding = findings.find((one) => one.findingId === findingId);
      if (finding?.status === 'resolved') resolved = { subject, name, findingId };
      else if (finding) return { subject, name, findingId };
    }
  }
  return resolved;
}
