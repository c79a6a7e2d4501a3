import type { Provider } from '../provider.ts';
import { instanceProfile } from './instance-profile.ts';
import { managedPolicy } from './managed-policy.ts';
import { policy } from './policy.ts';
import { role } from './role.ts';
import { rolePolicy } from './role-policy.ts';

export const providers: Provider[] = [role, managedPolicy, policy, rolePolicy, instanceProfile];
