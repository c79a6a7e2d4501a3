import { propertyOf } from '../../model/change.ts';
import { UserError } from '../../model/errors.ts';
import { own } from '../../model/json.ts';
import type { PropertyRule } from '../../model/rules.ts';
import type { Provider } from './provider.ts';

/** For a setting whose change Setpoint finds, and leaves to a person. */
export const ONLY_COMPARED: PropertyRule = {
  onlyCompared: true,
  harm: () => 'Setpoint cannot change this; put it back by hand, or accept it',
};

/** The provider, refusing before any call to write the properties that `isWritable` leaves out. */
export function writingOnly(
  provider: Provider,
  isWritable = (name: string): boolean => !own(provider.properties, name)?.onlyCompared,
): Provider {
  return {
    ...provider,
    whyNoWayBack: async (aws, subject, change) =>
      isWritable(propertyOf(change))
        ? provider.whyNoWayBack?.(aws, subject, change)
        : `Setpoint cannot change ${propertyOf(change)}; put it back by hand, or accept it`,
    async update(aws, id, update, attempt) {
      const stuck = [...update.changed].filter((name) => !isWritable(name));
      if (stuck.length > 0)
        throw new UserError(`Setpoint cannot change ${stuck.join(' or ')} of ${provider.type} ${id}`);
      await provider.update(aws, id, update, attempt);
    },
  };
}
