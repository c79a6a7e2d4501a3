import { tolerate } from '../../aws/errors.ts';
import { type Aws, lazyClient } from '../../aws/session.ts';

export const accountClient = lazyClient(async () => (await import('@aws-sdk/client-account')).Account);

/** The contact is a person's name, address and number, so only that there is one is kept. */
export async function hasSecurityContact(aws: Aws): Promise<boolean> {
  const answer = (await accountClient(aws)).getAlternateContact({ AlternateContactType: 'SECURITY' });
  return (await tolerate('ResourceNotFoundException', answer))?.AlternateContact !== undefined;
}
