import type { Settings } from '../cdk/props.ts';
import { matchesGlob } from '../model/drift-policy.ts';
import { stableText } from '../model/json.ts';
import type { KindOfPeople } from '../model/teams.ts';
import { describeRoute } from './notice-routes.ts';

// What an upgrade widens, and what it makes stricter.

export interface SettingChanges {
  wider: string[];
  stricter: string[];
}

/** No prop says this: it comes with the release. */
export const READS_MORE = "From now on: Setpoint may read the settings of nearly every service's resources";

/** Settings as sentences. A star in a grant stands for any text, so one grant can take in another. */
interface Terms {
  grants: string[];
  limits: string[];
  /** Which way these go cannot be told, so any change to them counts as wider. */
  others: string[];
}

const VERBS: Record<KindOfPeople, string> = {
  deployers: 'deploy',
  approvers: 'decide for',
  planners: 'plan',
  viewers: 'view',
};

const when = (holds: unknown, sentence: string): string[] => (holds ? [sentence] : []);

function termsOf({ limits, members, createTrail, genericWrites, ...otherSettings }: Settings): Terms {
  const { level, secrets, administrators, teams, approval, separateDuties, permissionsBoundary, ...rest } = limits;
  const { stackAccounts, driftRules, compliance, terraformStates = [], noticeRoutes = {}, ...otherLimits } = rest;
  const { exceptions = [], packs = [], rules = [], enforced = [] } = compliance ?? {};
  const targets = Object.entries(stackAccounts ?? { '*': ['*'] });
  const driftTerms = (asks: boolean): string[] =>
    driftRules.flatMap((rule, at) =>
      when((rule.action === 'ask') === asks, `drift rule ${at + 1} is ${stableText(rule)}`),
    );
  return {
    grants: [
      ...when(level !== 'read-only', 'Setpoint may change resources that exist'),
      ...when(level === 'read-write', 'Setpoint may create and delete resources'),
      ...secrets.map((pattern) => `bundles may look up the secrets ${pattern}`),
      ...terraformStates.map((pattern) => `Setpoint may read the Terraform states ${pattern}`),
      ...administrators.map((who) => `${who} is an administrator`),
      ...Object.values(teams).flatMap((team) =>
        Object.entries(VERBS).flatMap(([kind, verb]) =>
          team[kind as KindOfPeople].flatMap((who) => team.stacks.map((stacks) => `${who} may ${verb} ${stacks}`)),
        ),
      ),
      ...targets.flatMap(([stacks, accounts]) =>
        accounts.map((one) => `the stacks ${stacks} may target account ${one}`),
      ),
      ...[...(members.accounts ?? []), members.organization].flatMap((one) => when(one, `${one} is a member`)),
      ...genericWrites.map((service) => `Setpoint may write to ${service}`),
    ],
    limits: [
      ...when(approval !== 'destructive', 'a rollout that may widen access waits for approval'),
      ...when(approval === 'all', 'every rollout waits for approval'),
      ...when(separateDuties, 'people are barred from approving their own changes'),
      ...when(permissionsBoundary, `every role in a bundle has the boundary ${permissionsBoundary}`),
      ...when(createTrail, 'Setpoint has a trail of its own'),
      ...packs.map((pack) => `every stack is held to the pack ${pack}`),
      ...rules.map((rule) => `every stack is held to ${stableText(rule)}`),
      ...enforced.map((rule) => `a rollout is refused if it breaks ${stableText(rule)}`),
      ...driftTerms(true),
    ],
    others: [
      ...exceptions.map((exception) => `there is the exception ${stableText(exception)}`),
      ...driftTerms(false),
      ...Object.entries(noticeRoutes).map(([name, route]) => `the route ${name} sends ${describeRoute(name, route)}`),
      ...Object.entries({ ...otherSettings, ...otherLimits }).map(([name, value]) => `${name} is ${stableText(value)}`),
    ],
  };
}

export function changesBetween(earlier: Settings, later: Settings): SettingChanges {
  const [before, after] = [termsOf(earlier), termsOf(later)];
  const beyond = (some: string[], others: string[]): string[] =>
    [...new Set(some)].filter((grant) => !others.some((other) => matchesGlob(other, grant)));
  const only = (some: string[], others: string[]): string[] => some.filter((term) => !others.includes(term));
  const now = (term: string): string => `From now on: ${term}`;
  const noLonger = (term: string): string => `No longer: ${term}`;
  return {
    wider: [
      ...[...beyond(after.grants, before.grants), ...only(after.others, before.others)].map(now),
      ...[...only(before.limits, after.limits), ...only(before.others, after.others)].map(noLonger),
    ],
    stricter: [...only(after.limits, before.limits).map(now), ...beyond(before.grants, after.grants).map(noLonger)],
  };
}
