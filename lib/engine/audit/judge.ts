import type { Candidate, Judgement } from '../../compliance/findings.ts';
import { readsOf } from '../../compliance/shared/rule.ts';
import { kindOf } from '../../drivers/inventory.ts';
import { addressOf, type ResourceRef, type Scope } from '../../model/address.ts';
import { messageOf } from '../../model/errors.ts';
import type { Observation } from '../../model/observation.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';
import type { Cloud } from '../engine.ts';
import { isGlobalType, physicalOf } from '../resource/physical-index.ts';
import { type Examination, examine } from './examine.ts';
import type { Policy } from './policy.ts';

/** With an observation, which must be of a whole read, the resource is not read again. */
export type Sighted = Candidate & { observation?: Observation };

/** Whether every region has the same ones. That goes for the account itself too, whose findings' ids still name a region. */
export const isAccountWide = (type: string): boolean => isGlobalType(type) || kindOf(type)?.global === true;

export const undeclared = (scope: Scope, { type, id }: ResourceRef): Candidate => ({
  type,
  id,
  scope,
  physical: physicalOf(scope, { type, id }),
  isGlobal: isAccountWide(type),
});

export const declared = ({
  stack,
  logicalId,
  scope,
  type,
  id = '',
  declared: { origin },
}: ResourceRecord): Candidate => ({
  ...undeclared(scope, { type, id }),
  declared: { address: addressOf(stack, logicalId), logicalId, origin },
});

async function examineAll(cloud: Cloud, policy: Policy, alike: Sighted[]): Promise<Map<Sighted, Examination>> {
  const [first] = alike;
  if (!first) return new Map();
  const resources = alike.map(({ id, observation }) => ({
    id,
    live: observation?.kind === 'present' ? observation.live : undefined,
  }));
  const examinations = await examine(cloud.awsFor(first.scope), first.type, resources, {
    facts: policy.needsFacts,
    only: readsOf(policy.rules, first.type),
  });
  return new Map(alike.map((one, index) => [one, examinations[index] as Examination]));
}

/** Puts resources of one account and region to the rules that cover them, in order. It never throws. */
export async function judge(cloud: Cloud, policy: Policy, resources: Sighted[]): Promise<Judgement[]> {
  const judged = new Map<Sighted, Pick<Judgement, 'item' | 'isGone' | 'verdicts'>>();
  const byType = [...new Set(resources.map(({ type }) => type))].map(async (type) => {
    const rules = policy.rules.filter((rule) => rule.covers(type));
    const alike = rules.length > 0 ? resources.filter((resource) => resource.type === type) : [];
    const unread = ({ observation }: Sighted): boolean => observation !== undefined && observation.kind !== 'present';
    const examined = await examineAll(
      cloud,
      policy,
      alike.filter((resource) => !unread(resource)),
    ).catch((error): Examination => ({ kind: 'unknown', reason: messageOf(error) }));

    for (const resource of alike) {
      const examination = examined instanceof Map ? (examined.get(resource) ?? resource.observation) : examined;
      if (examination?.kind === 'unknown') {
        judged.set(resource, { verdicts: rules.map((rule) => [rule, examination]) });
      } else if (examination?.kind === 'absent') {
        judged.set(resource, { isGone: true, verdicts: [] });
      } else if (examination && 'item' in examination) {
        const { item } = examination;
        const circumstances = { ...resource.scope, now: cloud.clock.now() };
        judged.set(resource, { item, verdicts: rules.map((rule) => [rule, rule.judge(item, circumstances)]) });
      }
    }
  });
  await Promise.all(byType);
  return resources.map((resource) => {
    const { observation: _, ...candidate } = resource;
    return { ...candidate, verdicts: [], ...judged.get(resource) };
  });
}
