import { ruleAt, type TypeRules } from '../../model/rules.ts';

// When AWS starts to report a setting, it appears in every resource at once, and is nearly always off. No schema says so.

/** Left out, these mean no limit or a usual amount, so a zero is somebody's doing, and can stop all work. */
const STOPS_AT_ZERO =
  /Throttl|RateLimit$|BurstLimit$|Concurren|^(Desired|Min|Max)(imum)?(Capacity|Size|Count)$|RetryAttempts$|Weight$|Percent|Sampl\w*Rate$|CompressionSize$|TTL$/;

const OFF = /^(disabled?|off|none|inactive)$/i;

/** These can be on unless they are set, and to switch one off takes a protection away, or stops the resource. */
const MATTERS_WHEN_OFF =
  /Auth|Encrypt|Protect|Verif|Valid|Secur|Ssl|Tls|Mfa|Sign|Block|Scan|^(Desired)?(State|Status)$/i;

/** The switch of a whole resource. One that works would not start to report it as off. */
const MAIN_SWITCH = /^(Is)?(Enabled?|Active)$/;

export const meansUnset: NonNullable<TypeRules['meansUnset']> = (value, { rules, path, rulePath, holder = {} }) => {
  if (String(value) === '0') return !STOPS_AT_ZERO.test(path.at(-1) ?? '');
  // A block that is new as a whole, and switched off, is how a feature that was never set up gets reported.
  const isInNewBlock = path.length > 1 && Object.keys(holder).length === 0;
  if (value === false) return isInNewBlock || !(ruleAt(rules, rulePath).onByDefault || MAIN_SWITCH.test(rulePath));
  return typeof value === 'string' && OFF.test(value) && !MATTERS_WHEN_OFF.test(rulePath);
};
