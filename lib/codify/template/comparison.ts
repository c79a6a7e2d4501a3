import { rulesOfHost } from '../../drivers/index.ts';
import { settingOf } from '../../model/baseline.ts';
import { type Change, propertyOf } from '../../model/change.ts';
import { holdsUnknown, isKnownAfterApply } from '../../model/definition.ts';
import { diff } from '../../model/diff.ts';
import { differences, type Place, placeInside, placeOf } from '../../model/equivalence.ts';
import { digestOf, type Json, own, type Properties, stableText, withoutNulls } from '../../model/json.ts';
import { overlaps } from '../../model/paths.ts';
import type { TypeRules } from '../../model/rules.ts';
import type { Wanted } from '../edit.ts';
import { settingAt } from '../settings.ts';
import type { Step } from './step.ts';
import { stepsBetween, tagSteps } from './steps.ts';
import { withUnknownsFilled } from './unknowns.ts';

/** What the source says of a resource, beside what was deployed and what is live. All by the engine's own diff. */
export class Comparison {
  readonly rules: TypeRules;
  private readonly source: Properties;

  constructor(
    private readonly wanted: Wanted,
    written: Properties,
  ) {
    const { type, declared, live } = wanted;
    this.rules = rulesOfHost(type);
    const filled = Object.entries(isKnownAfterApply(written) ? declared : written).map(([name, value]) => [
      name,
      withUnknownsFilled(placeOf(this.rules, name), value, own(declared, name), own(live, name)),
    ]);
    this.source = withoutNulls(Object.fromEntries(filled));
  }

  valueAt = (path: string[]): Json | undefined => settingAt(this.rules, this.source, path);

  isAsDeployed(path: string[]): boolean {
    const [property = ''] = path;
    if (own(this.wanted.digests, property) === digestOf(own(this.source, property))) return true;
    const [value, deployed] = [this.valueAt(path), settingAt(this.rules, this.wanted.declared, path)];
    if (stableText(value) === stableText(deployed)) return true;
    const isSame = (one: Json, other: Json): boolean => differences(this.placeAt(path), one, other).length === 0;
    return value !== undefined && deployed !== undefined && isSame(value, deployed) && isSame(deployed, value);
  }

  /** Whether a list differs from the deployed one only by some of the live changes, as after an earlier `codify`. */
  isPartWay(path: string[]): boolean {
    const [deployed, live] = [this.wanted.declared, this.wanted.live].map(
      (side) => differences(this.placeAt(path), this.valueAt(path), settingAt(this.rules, side, path))[0],
    );
    const isApart = (some?: Json[], others?: Json[]): boolean =>
      some !== undefined &&
      others !== undefined &&
      !some.some((one) => others.map(stableText).includes(stableText(one)));
    return isApart(deployed?.missing, live?.missing) && isApart(deployed?.extra, live?.extra);
  }

  /** How live state would differ, were this source deployed. */
  drift(): Change[] {
    const known = Object.entries(this.source).filter(
      ([name, value]) => !holdsUnknown(value) || this.wanted.changes.some((change) => propertyOf(change) === name),
    );
    return diff(this.rules, { desired: Object.fromEntries(known), live: this.wanted.live }).changes;
  }

  /** The diff alone would pass a source that leaves out a live value which AWS can fill in. */
  isLive(path: string[]): boolean {
    const isLeftOut = this.valueAt(path) === undefined && settingAt(this.rules, this.wanted.live, path) !== undefined;
    return !isLeftOut && !this.drift().some((change) => overlaps(change.path, path));
  }

  stepsFor({ path }: Change): Step[] {
    const [property = '', key] = path;
    const { rules, wanted } = this;
    if (property === rules.schema.tags && key !== undefined) {
      return tagSteps(placeOf(rules, property), own(this.source, property), key, settingAt(rules, wanted.live, path));
    }
    // An object that is left out has defaults of its own, which one member alone would not keep.
    const absent = path.findIndex((_, at) => this.valueAt(path.slice(0, at + 1)) === undefined);
    const whole = absent < 0 ? path : path.slice(0, absent + 1);
    const live = { [property]: settingOf(rules, wanted.live, property) ?? own(wanted.live, property) };
    return stepsBetween(this.placeAt(whole), this.valueAt(whole), settingAt(rules, live, whole), whole);
  }

  private placeAt([property = '', ...path]: string[]): Place {
    const sides = { desired: this.source, live: this.wanted.live };
    return path.reduce((place, key) => placeInside(place, key), placeOf(this.rules, property, sides));
  }
}
