import { type Alert, decidedIn } from '../model/alert.ts';
import { printable } from '../model/describe.ts';
import { sortedSet } from '../model/json.ts';

/** For an alert that has been accepted: in lines, what holds now, and how to make it permanent. */
export function describeAccepted(alert: Alert): string[] {
  const [{ address }, changes] = [alert, decidedIn(alert)];
  const moved = sortedSet(changes.filter(({ undeclared }) => undeclared).map(({ path }) => path.join('.')));
  const hasDeclared = changes.some(({ undeclared }) => !undeclared);
  return [
    ...(moved.length > 0 ? [`The baseline of ${moved.join(', ')} has moved to what is live.`] : []),
    ...(hasDeclared
      ? [`The ${moved.length > 0 ? 'other ' : ''}live values hold until a deployment changes them.`]
      : []),
    `To ${hasDeclared ? 'make that permanent' : 'declare it'} in your source:`,
    `  setpoint codify ${address} --source DIR --write`,
  ].map(printable);
}
