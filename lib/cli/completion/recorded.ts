import { addressOf, splitAddress } from '../../model/address.ts';
import { alertId } from '../../model/alert.ts';
import { controlPlane, isAddress, matchingStacks, oneStack } from '../stacks.ts';
import type { AskLedger, Offer } from './offers.ts';

export const askLedger: AskLedger = async (wanted, typed, given) => {
  if (given['--profile']) process.env.AWS_PROFILE = given['--profile'];
  const plane = await controlPlane({ region: given['--region'] });
  if (wanted === 'id') {
    const undecided = (await plane.ledger.openAlerts()).filter(({ decision }) => !decision);
    return undecided.map((alert) => [alertId(alert), alert.address]);
  }
  const addressesIn = async (name: string): Promise<Offer[]> =>
    (await plane.ledger.resources(await oneStack(plane, name))).map(({ stack, logicalId, type }) => [
      addressOf(stack, logicalId),
      type,
    ]);
  if (wanted !== 'stack' && isAddress(typed)) return addressesIn(splitAddress(typed).stack);
  const stacks = (await matchingStacks(plane, undefined))
    .map(({ stack }) => stack)
    .filter((stack) => stack.startsWith(typed));
  // Only one stack's resources are ever read: there can be very many.
  if (wanted === 'address' && stacks.length === 1) return addressesIn(stacks[0] ?? '');
  return stacks.map((stack) => [wanted === 'address' ? `${stack}/` : stack]);
};
