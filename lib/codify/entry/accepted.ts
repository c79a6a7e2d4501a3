import { addressOf } from '../../model/address.ts';
import { decidedIn, episodeOf } from '../../model/alert.ts';
import { type Change, propertyOf } from '../../model/change.ts';
import { joined } from '../../model/differences.ts';
import { digestOf, own, type Properties, stableText } from '../../model/json.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';
import type { TypeRules } from '../../model/rules.ts';
import { settingAt, withSetting } from '../settings.ts';
import type { Ledger } from './subject.ts';

// An accepted value has taken the deployed one's place in the record. The alerts that were accepted tell what that was.

const ENTRIES_READ = 500;

export interface Accepted {
  /** The declared properties as they were deployed, as far as the alerts tell. */
  deployed: Properties;
  /** The digests of those that they do not tell exactly. */
  digests: Record<string, string>;
  /** The settings that nothing declares, whose baseline is still the value that was accepted. */
  undeclared: Change[];
}

/** Newest first. An alert is kept for 90 days after its end. */
async function acceptedChanges(ledger: Ledger, { stack, logicalId }: ResourceRecord): Promise<Change[][]> {
  const entries = await ledger.history(addressOf(stack, logicalId), { limit: ENTRIES_READ });
  const episodes = entries.flatMap(({ kind, alert }) => (kind === 'accepted' && alert ? episodeOf(alert) : []));
  const alerts = await Promise.all([...new Set(episodes)].reverse().map((episode) => ledger.alert(episode)));
  return alerts.map((alert) => (alert ? joined(decidedIn(alert)) : []));
}

export async function acceptedOf(ledger: Ledger, record: ResourceRecord, rules: TypeRules): Promise<Accepted> {
  const { declared, observed } = record;
  const history = await acceptedChanges(ledger, record);
  const digests: Record<string, string> = {};
  let deployed = declared.properties;
  for (const [property, digest] of Object.entries(declared.accepted ?? {})) {
    const earlier = valuesBefore(rules, deployed, property, history);
    const without = withSetting(rules, deployed, [property], undefined);
    const exact = [...earlier, without].find((properties) => digestOf(own(properties, property)) === digest);
    // A read can spell a value otherwise than the bundle did, and then no digest matches.
    deployed = exact ?? earlier.at(-1) ?? deployed;
    if (!exact) digests[property] = digest;
  }

  const isStillSo = ({ path, actual }: Change): boolean =>
    stableText(settingAt(rules, observed.baseline?.properties ?? {}, path)) === stableText(actual) &&
    settingAt(rules, declared.properties, path) === undefined;
  const undeclared = history
    .flat()
    .filter((change) => change.undeclared && change.actual !== undefined && isStillSo(change));
  return { deployed, digests, undeclared: [...new Map(undeclared.map((one) => [stableText(one.path), one])).values()] };
}

/** The properties before each acceptance that concerned this one, newest first. */
function valuesBefore(rules: TypeRules, now: Properties, property: string, history: Change[][]): Properties[] {
  const values: Properties[] = [];
  for (const changes of history) {
    const own = changes.filter((change) => !change.undeclared && propertyOf(change) === property);
    const undone = own.reduce(
      (rest, { path, desired }) => withSetting(rules, rest, path, desired),
      values.at(-1) ?? now,
    );
    if (own.length > 0) values.push(undone);
  }
  return values;
}
