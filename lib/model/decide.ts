import { authorsOf, repeatedAt } from './attribution.ts';
import { type Change, changeAt, propertyOf } from './change.ts';
import type { Author } from './cloudtrail.ts';
import type { DriftAction, StackSettings } from './definition.ts';
import { changeDigest, digestsOf } from './differences.ts';
import { type Choice, chooseFor, type Identity, matchesActor } from './drift-policy.ts';
import { MINUTE_MS } from './duration.ts';
import { doubtFromHolds, type Held, reasonHeld } from './holds.ts';
import { timeOf } from './records.ts';
import { type Applies, applies, isNotTaken, reasonToAwait } from './terraform-apply.ts';

/** The one change of a resource that is gone. */
export const DELETED: Change = changeAt([], 'exists', 'deleted');

export const isDeletion = (change: Change): boolean => change.path.length === 0;

export interface Facts extends Held {
  settings: StackSettings;
  resource: Identity;
  changes: Change[];
  /** The attribute that has changed if another resource now has its id. */
  incarnation?: string;
  /** Why it must not be recreated unasked. */
  askBeforeRecreating?: string;
  /** Why its type is never healed unasked. */
  unproven?: string;
  /** Why Setpoint may not write to it. */
  unwritable?: string;
  /** Why the level in force does not allow this change to be undone. */
  beyondLevel?(change: Change): string | undefined;
  /** Why this change cannot be undone at all, so that it can only be accepted or left. */
  noWayBack?(change: Change): string | undefined;
  inherited: readonly string[];
  declined: readonly string[];
  /** The top-level properties that a deployer has changed since the bundle was applied. */
  behind: readonly string[];
  /** The top-level properties whose declared text may have lost characters. */
  garbled?: readonly string[];
  /** Only for a resource that Terraform deploys. */
  terraform?: Applies;
}

export interface Ruling extends Choice {
  change: Change;
  /** A deployer meant it, so not even an approval heals it. */
  behind?: true;
  /** Terraform's state is `awaited` for it, or is `overdue`, which the stack's one alert then says. */
  state?: 'awaited' | 'overdue';
  /** It will be healed, unless an event that is still on its way says that it must be asked about. */
  awaitsEvents?: true;
}

export const NOT_APPROVED = 'healing it was not approved';

const STRICTEST_FIRST: DriftAction[] = ['ask', 'report', 'heal', 'ignore'];

/** What to do about each change. */
export const decide = (facts: Facts): Ruling[] =>
  facts.changes.map((change) => {
    const behind = deployersChange(facts, change);
    return { change, ...actionFor(facts, change, behind), ...(behind && { behind: true as const }) };
  });

function actionFor(facts: Facts, change: Change, behind: string | undefined): Omit<Ruling, 'change'> {
  const { terraform, traces, now } = facts;
  const choice = policyChoice(facts, change);
  if (choice.action === 'ignore') return choice;
  const toAwait = terraform && reasonToAwait(terraform, change, traces, now);
  if (toAwait) return { action: 'report', why: toAwait, state: 'awaited' };
  if (choice.action === 'report') return choice;
  const toLeave = reasonToLeave(facts, change);
  if (toLeave) return { action: 'report', why: toLeave };
  if (behind && terraform) return { action: 'report', why: behind, state: 'overdue' };
  const toAsk =
    behind ??
    reasonToAsk(facts, change) ??
    doubtFromHolds(facts, change) ??
    (choice.action === 'heal' && doubtAbout(facts, change));
  if (toAsk) return { action: 'ask', why: toAsk };
  const toWait = choice.action === 'heal' && reasonToWait(facts, change);
  return toWait ? { action: 'report', why: toWait, awaitsEvents: true } : choice;
}

/** Events mostly come within seconds. All this time, a hole that the change has opened stays open. */
const EVENTS_COME_WITHIN_MS = MINUTE_MS;

function reasonToWait({ settings, resource, traces, now }: Facts, change: Change): string | undefined {
  const until = Date.parse(repeatedAt(change, traces) ?? '') + EVENTS_COME_WITHIN_MS;
  if (!(now < until) || chooseFor(settings.drift, resource, change).action === 'heal') return undefined;
  return `the rules depend on who made the change, and someone else's event may still come until ${timeOf(until)}`;
}

function deployersChange({ settings, traces, behind }: Facts, change: Change): string | undefined {
  if (settings.mode !== 'guard') return undefined;
  // No bundle could catch up with an undeclared setting. A deployer who has surely changed one has moved its baseline.
  if (change.undeclared) return undefined;
  const { authors } = authorsOf([change], traces);
  const deployer = authors.find((author) => isDeployer(settings, author));
  if (!deployer && !behind.includes(propertyOf(change))) return undefined;
  return `the bundle is behind: ${deployer ? `${deployer.actor}, a deployer,` : 'a deployer'} has changed ${propertyOf(change) || 'it'}`;
}

function reasonToLeave(facts: Facts, change: Change): string | undefined {
  const { declined, unwritable, settings, garbled } = facts;
  if (change.perhapsDeclared)
    return 'a sibling declares one of these with a value that is not known, so none is removed';
  if (garbled?.includes(propertyOf(change))) {
    return 'CloudFormation shows a question mark for any character beyond ASCII, so the declared text is not known';
  }
  const held = reasonHeld(facts, change);
  if (held) return held;
  if (declined.includes(changeDigest(change))) return NOT_APPROVED;
  if (change.replaces && settings.mode === 'guard') return 'a guarded resource is never replaced';
  return facts.beyondLevel?.(change) ?? unwritable;
}

function doubtAbout({ settings, traces, terraform }: Facts, change: Change): string | undefined {
  // Its event was not evidence enough to move the baseline, but is too much to write that back.
  const isTrusted = (author: Author): boolean =>
    isAws(author) || isService(author) || (settings.mode === 'guard' && isDeployer(settings, author));
  const trusted = change.undeclared && authorsOf([change], traces).authors.find(isTrusted);
  if (trusted) return `${trusted.via ?? trusted.actor} may have meant to change it`;
  const { authors, complete } = authorsOf([change], traces);
  const applier = terraform && authors.find((author) => applies(terraform.stack, author));
  if (applier) return `${applier.actor} says that it is Terraform, but no state with its change has arrived`;
  const hasDeployers = settings.deployers.length > 0 || terraform?.stack.follows !== undefined;
  const mayBeDeployers = settings.mode === 'guard' && hasDeployers && !complete;
  return mayBeDeployers ? 'it is not known whether a deployer made the change' : undefined;
}

function policyChoice({ settings, resource, traces }: Facts, change: Change): Choice {
  const { authors, complete } = authorsOf([change], traces);
  const candidates = complete ? authors : [...authors, undefined];
  const choices = candidates.map((author) => chooseFor(settings.drift, resource, change, author));
  const choice = choices.reduce((a, b) =>
    STRICTEST_FIRST.indexOf(a.action) <= STRICTEST_FIRST.indexOf(b.action) ? a : b,
  );
  // A list is healed whole, which would also undo the part that is to be ignored.
  const isSplit = choice.action === 'heal' && choices.some(({ action }) => action === 'ignore');
  return isSplit ? { action: 'ask', why: 'the rules differ for the people who changed it' } : choice;
}

/** What `heal` does not do unasked. */
function reasonToAsk(facts: Facts, change: Change): string | undefined {
  if (isDeletion(change)) {
    return facts.settings.mode === 'guard' ? 'a guarded resource was deleted' : facts.askBeforeRecreating;
  }
  if (isAnothers(facts)) return 'it was deleted, and another resource now has its name';
  if (change.replaces) return `${change.path.join('.')} can only be put back by replacing the resource`;
  const loss = facts.noWayBack?.(change) ?? change.harm;
  if (loss) return loss;
  if (facts.terraform && isNotTaken(facts.terraform, change))
    return "Terraform's state has this too, but no deployer is known to have made the change; accept it if the code has it";
  if (digestsOf(change).some((digest) => facts.inherited.includes(digest)))
    return 'the difference was there when the stack was first guarded, or came with a deployment';
  const service = authorsOf([change], facts.traces).authors.find(isService)?.via;
  return isAddition(change) && service ? `${service} added it, so something may depend on it` : facts.unproven;
}

/** Whether another resource now has the recorded one's id. */
export const isAnothers = ({ changes, incarnation }: Pick<Facts, 'changes' | 'incarnation'>): boolean =>
  changes.some((change) => propertyOf(change) === incarnation);

export const isAddition = ({ extra, desired }: Change): boolean => (extra ? extra.length > 0 : desired === undefined);

/** Whether knowing who made the change could alter the ruling, or belongs in the question that follows from it. */
export const turnsOnAuthor = ({ action, change }: Ruling): boolean =>
  action === 'ask' || (action === 'heal' && isAddition(change));

// The console also signs its calls as a service, on behalf of a person.
export const isService = ({ via }: Author): boolean =>
  via?.endsWith('.amazonaws.com') === true && !via.startsWith('signin.');

/** AWS has acted in its own name. A service that acts in a person's, as CloudFormation does, is not meant. */
export const isAws = ({ actor, role = '' }: Author): boolean =>
  actor.endsWith('.amazonaws.com') || role.includes(':role/aws-service-role/');

export const isDeployer = ({ deployers }: StackSettings, author: Author): boolean =>
  deployers.some((pattern) => matchesActor(pattern, author));
