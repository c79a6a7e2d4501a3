import type { Provider } from '../provider.ts';
import { gatewayAttachment } from './gateway-attachment.ts';
import { instance } from './instance.ts';
import { internetGateway } from './internet-gateway.ts';
import { route } from './route.ts';
import { routeTable } from './route-table.ts';
import { routeTableAssociation } from './route-table-association.ts';
import { securityGroup } from './security-group.ts';
import { securityGroupEgress, securityGroupIngress } from './standalone-rule.ts';
import { subnet } from './subnet.ts';
import { vpc } from './vpc.ts';

export const providers: Provider[] = [
  securityGroup,
  securityGroupIngress,
  securityGroupEgress,
  vpc,
  subnet,
  internetGateway,
  gatewayAttachment,
  routeTable,
  route,
  routeTableAssociation,
  instance,
];
