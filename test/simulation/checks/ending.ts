import { stableText } from '../../../lib/model/json.ts';
import type { ResourceRecord } from '../../../lib/model/records.ts';
import { GROUP, RULE, truthOf } from '../aws/providers.ts';
import { type Design, resourcesOf } from '../design.ts';
import type { World } from '../world.ts';
import { matches, portsOf } from './invariants.ts';

// What must hold once the faults have stopped and all is quiet.

/** Why a record is not at its end, if it is not: it must be in sync and be so, or be blocked and say why. */
export function unsettled({ resources, watch, time }: World, record: ResourceRecord): string | undefined {
  const { type, id = '', status, reason, declared, lease, alert } = record;
  const records = [...watch.records.values()];
  if (Date.parse(lease?.until ?? '') > time.now()) return 'it is leased';
  if (status === 'in-sync') {
    const claimed = records.flatMap(({ index }) =>
      index.flatMap(({ claim }) => portsOf(claim && { SecurityGroupIngress: claim.member })),
    );
    const live = truthOf(resources, type, id);
    return matches(type, declared.properties, live, claimed) ? undefined : `it is called in sync: ${stableText(live)}`;
  }
  if (status === 'applying' || status === 'unknown') return `it is ${status}${reason ? `: ${reason}` : ''}`;
  if (!reason) return `it is ${status}, and does not say why`;
  const isAsked = watch.openAlerts().some((open) => (alert ? open.episode === alert : open.kind === 'cap'));
  return status === 'waiting' && !isAsked ? 'it waits, and nobody is asked' : undefined;
}

/** How the account differs from a design that has been applied whole, if it does. */
export function departure({ resources, watch }: World, design: Design): string | undefined {
  const liveOf = (logicalId: string) => {
    const { type = '', id = '' } = watch.records.get(logicalId) ?? {};
    return truthOf(resources, type, id);
  };
  const wanted = Object.entries(resourcesOf(design, (logicalId, attribute) => liveOf(logicalId)?.[attribute] ?? ''));
  const siblingPorts = design.Rule ? [design.Rule.port] : [];
  const wrong = wanted.find(
    ([logicalId, { Type, Properties }]) => !matches(Type, Properties, liveOf(logicalId), siblingPorts),
  );
  if (wrong) return `${wrong[0]} is not as the bundle says: ${stableText(liveOf(wrong[0]))}`;
  const ours = resources.existing().filter(({ maker }) => maker === 'setpoint');
  const isMore =
    ours.length > wanted.filter(([, { Type }]) => Type !== RULE).length || watch.records.size > wanted.length;
  return isMore ? `there is more than the bundle says: ${ours.map(({ id }) => id)}` : undefined;
}

/** Resources and ledger, without times, generated ids and counts of attempts. */
export function endOf(world: World): string[] {
  const { resources, watch, ledger } = world;
  const records = [...watch.records.values()].map((record) => {
    const { logicalId, type, id, status, declared, dependsOn, intent, removing, alert, drift, leftovers } = record;
    const rest = { declared, dependsOn, intent, removing, alert, drift, leftovers: leftovers?.length || undefined };
    return `record ${logicalId} ${type} ${id} ${status} ${stableText(rest)}`;
  });
  const things = resources
    .existing()
    .filter(({ maker }) => maker !== 'stranger')
    .map(
      ({ type, live }) =>
        `live ${stableText(type === GROUP ? { ...live, SecurityGroupIngress: portsOf(live) } : live)}`,
    );
  const index = ledger.scan('INDEX#').map(({ pk, body }) => `${pk} ${stableText(body)}`);
  const { bundle, lock, applied } = watch.stack ?? {};
  const stack = `stack ${stableText({ bundle, lock, applied: applied?.[0], alerts: watch.openAlerts().length })}`;
  return [...records, ...things, ...index, stack]
    .map((line) => line.replace(/\b(vpc|sg)-\d{8}\b/g, '$1').replace(/-[0-9a-f]{12}\b/g, ''))
    .sort();
}
