import { distance } from 'fastest-levenshtein';

const SWITCH = /^(enabled|disabled|suspended)$/;

const lettersOf = (word: string): string => [...word].sort().join('');

/** One letter dropped or added, or two swapped. A letter for another makes too many real words. */
function isSlip(text: string, word: string): boolean {
  if (word.length < 6 || /\d/.test(text + word)) return false;
  const edits = distance(text, word);
  return text.length === word.length ? edits === 2 && lettersOf(text) === lettersOf(word) : edits === 1;
}

/**
 * What a value should have been, if it is surely wrong. AWS adds values before its schemas list them, and often
 * ignores case, so not being listed is not enough: it must be a slip of the fingers, or stand in a switch.
 */
export function whyNotAllowed(text: string, allowed: string[], trustSwitches: boolean): string | undefined {
  const [given, words] = [text.toLowerCase(), allowed.map((word) => word.toLowerCase())];
  if (words.some((word) => given.startsWith(word))) return undefined;
  const isSwitch = trustSwitches && words.length > 1 && words.every((word) => SWITCH.test(word));
  const meant = allowed.find((word) => isSlip(given, word.toLowerCase()));
  if (!isSwitch && meant === undefined) return undefined;
  return allowed.length < 8 ? `one of ${allowed.join(', ')}` : `a value such as ${meant}`;
}
